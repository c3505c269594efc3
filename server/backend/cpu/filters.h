// The CPU back end's image operations. Each writes only `rect` of its output.
#pragma once

#include "server/backend/blur_work.h"
#include "server/backend/cpu/host_image.h"

namespace gridfill {

// cv::GaussianBlur, on a copy of the rectangle with its surroundings.
void OpenCvGaussian(const HostImage& input, const Window& window, Rect rect, HostImage& output);

// Any window, from its whole-number sums. It serves where OpenCV is not exact (boxes), has no such
// filter (weights), or would need surroundings far larger than a band. `mask` may be null.
void SumWindows(const HostImage& input, const Window& window, bool weigh_by_alpha,
                const HostImage* mask, Rect rect, HostImage& output);

void Orient(const HostImage& input, Orientation orientation, Rect rect, HostImage& output);

void Average(const HostImage& input, AreaAxis x, AreaAxis y, bool weigh_by_alpha, Rect rect,
             HostImage& output);

// Lays `filtered`, which has a pixel for each cell, over `image`. `mask` and `coverage` may be
// null.
void Compose(const HostImage& filtered, int cell, const HostImage* mask, const uint32_t* coverage,
             Rect rect, HostImage& image);

}  // namespace gridfill
