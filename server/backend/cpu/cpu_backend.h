// The back end for machines without a GPU.
#pragma once

#include <memory>

#include "server/backend/backend.h"

namespace gridfill {

std::unique_ptr<Backend> MakeCpuBackend(const BackendOptions& options);

}  // namespace gridfill
