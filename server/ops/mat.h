// Shows OpenCV an image of the CPU back end.
#pragma once

#include <opencv2/core.hpp>

#include "kernels/grid/image_view.h"

namespace gridfill {

inline int MatType(const ImageView& image) {
  return CV_MAKETYPE(image.sample_bytes == 1 ? CV_8U : CV_16U, image.channels);
}

// Shares the pixels of `rect`.
inline cv::Mat AsMat(const ImageView& image, Rect rect) {
  return {rect.height, rect.width, MatType(image), image.Row(rect.y) + rect.x * image.pixel_bytes(),
          static_cast<size_t>(image.pitch_bytes)};
}

}  // namespace gridfill
