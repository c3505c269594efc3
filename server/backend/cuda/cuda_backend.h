// The back end that owns a GPU.
#pragma once

#include <memory>
#include <vector>

#include "server/backend/backend.h"
#include "server/backend/cuda/batch_runner.h"

namespace gridfill {

// Every operation's classes. `gpu` and `runner` outlive them.
absl::StatusOr<std::vector<Workload>> GpuWorkloads(const Gpu& gpu, BatchRunner& runner);

// Checks and times every variant that the card can launch.
absl::StatusOr<TuningTable> TuneGpu(const Gpu& gpu);

absl::StatusOr<std::unique_ptr<Backend>> MakeCudaBackend(std::unique_ptr<Gpu> gpu,
                                                         TuningTable tuning,
                                                         const BackendOptions& options);

}  // namespace gridfill
