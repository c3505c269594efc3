// Tunes a card, and starts a back end on it.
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

// RESOURCE_EXHAUSTED if the card has too little memory free.
absl::StatusOr<std::unique_ptr<Backend>> StartTunedBackend(std::unique_ptr<Gpu> gpu,
                                                           const BackendOptions& options);

}  // namespace gridfill
