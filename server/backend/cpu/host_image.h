// Packed pixels that the CPU back end works on.
#pragma once

#include <cstdint>

#include "opencv2/core/mat.hpp"
#include "server/base/bytes.h"
#include "server/base/image.h"

namespace gridfill {

struct HostImage {
  explicit HostImage(const ImageLayout& shape) : layout(shape), pixels(shape.size_bytes()) {}

  template <typename Sample = uint8_t>
  Sample* Row(int y) const {
    return reinterpret_cast<Sample*>(pixels.data() + y * layout.row_bytes());
  }
  // Shares the pixels.
  cv::Mat AsMat() const {
    const int depth = layout.sample_bytes == 1 ? CV_8U : CV_16U;
    return cv::Mat(layout.height, layout.width, CV_MAKETYPE(depth, layout.channels()), Row(0));
  }

  ImageLayout layout;
  HostBuffer pixels;
};

}  // namespace gridfill
