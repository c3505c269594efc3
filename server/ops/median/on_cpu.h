// The median on the CPU.
#pragma once

#include "kernels/window/surroundings.h"

namespace gridfill {

// Writes only `rect` of the output.
void MedianOnCpu(const Surroundings& input, int size, Rect rect, const ImageView& output);

double MedianCpuNsPerSample(int size, int sample_bytes);

}  // namespace gridfill
