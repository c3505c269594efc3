// The kernels, against copies and NVIDIA's libraries.
#pragma once

#include "bench/gpu_timing.h"

namespace gridfill {

absl::Status RunStepRows(GpuTimer& timer, Results& results);
// `photo_path` is as for LoadPhoto.
absl::Status RunJpegRows(GpuTimer& timer, const std::string& photo_path, Results& results);
absl::Status RunMatMulRows(GpuTimer& timer, Results& results);

}  // namespace gridfill
