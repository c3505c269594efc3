#include <algorithm>
#include <cstring>

#include "opencv2/imgproc.hpp"
#include "server/ops/blur/on_cpu.h"
#include "server/ops/mat.h"

namespace gridfill {
namespace {

// A copy of `area`, which overlaps the image but may reach far beyond it. cv::copyMakeBorder would
// need the whole width and height to wrap.
cv::Mat CopyWithBorder(const ImageView& input, const Filter& filter, Rect area) {
  const int pixel_bytes = input.pixel_bytes();
  uint8_t constant[8] = {};
  if (filter.opaque_border) {
    std::memset(constant + pixel_bytes - input.sample_bytes, 255, input.sample_bytes);
  }
  cv::Mat copy(area.height, area.width, MatType(input));
  for (int row = 0; row < area.height; ++row) {
    const int y = BorderIndex(area.y + row, input.height, filter.border);
    for (int column = 0, run; column < area.width; column += run) {
      const int x = BorderIndex(area.x + column, input.width, filter.border);
      const bool outside = x < 0 || y < 0;
      run = !outside && x == area.x + column ? std::min(input.width - x, area.width - column) : 1;
      std::memcpy(copy.ptr(row) + column * pixel_bytes,
                  outside ? constant : input.Row(y) + x * pixel_bytes, run * pixel_bytes);
    }
  }
  return copy;
}

}  // namespace

void OpenCvGaussian(const ImageView& input, const Window& window, Rect rect,
                    const ImageView& output) {
  const auto [x, y] = *window.gaussian;
  const cv::Mat padded = CopyWithBorder(input, window.filter,
                                        {rect.x - x.size / 2, rect.y - y.size / 2,
                                         rect.width + x.size - 1, rect.height + y.size - 1});
  cv::Mat blurred;
  cv::GaussianBlur(padded, blurred, {x.size, y.size}, x.sigma, y.sigma, cv::BORDER_REPLICATE,
                   cv::ALGO_HINT_ACCURATE);
  blurred({x.size / 2, y.size / 2, rect.width, rect.height}).copyTo(AsMat(output, rect));
}

}  // namespace gridfill
