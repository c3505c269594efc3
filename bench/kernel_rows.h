// The kernels, against copies and NVIDIA's libraries.
#pragma once

#include "bench/gpu_timing.h"

namespace gridfill {

absl::Status RunStepRows(GpuTimer& timer, Results& results);
absl::Status RunMatMulRows(GpuTimer& timer, Results& results);

}  // namespace gridfill
