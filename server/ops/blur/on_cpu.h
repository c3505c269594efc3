// The CPU's two ways to blur. Each writes only `rect` of its output.
#pragma once

#include "kernels/grid/image_view.h"
#include "server/ops/blur/window.h"

namespace gridfill {

// cv::GaussianBlur, on a copy of the rectangle with its surroundings.
void OpenCvGaussian(const ImageView& input, const Window& window, Rect rect,
                    const ImageView& output);

// Any window, from its whole-number sums. It serves where OpenCV is not exact (boxes), has no such
// filter (weights), or would need surroundings far larger than a band. `mask` may be null.
void SumWindows(const ImageView& input, const Window& window, bool weigh_by_alpha,
                const ImageView* mask, Rect rect, const ImageView& output);

}  // namespace gridfill
