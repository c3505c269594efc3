// The back end that owns a GPU.
#pragma once

#include <memory>

#include "server/backend/backend.h"
#include "server/backend/cuda/gpu.h"

namespace gridfill {

absl::StatusOr<std::unique_ptr<Backend>> MakeCudaBackend(std::unique_ptr<Gpu> gpu,
                                                         TuningTable tuning,
                                                         const BackendOptions& options);

}  // namespace gridfill
