#include <algorithm>
#include <cstring>

#include "opencv2/imgproc.hpp"
#include "server/backend/cpu/filters.h"

namespace gridfill {
namespace {

// A copy of `area`, which overlaps the image but may reach far beyond it. cv::copyMakeBorder would
// need the whole width and height to wrap.
HostImage CopyWithBorder(const HostImage& input, const Filter& filter, Rect area) {
  const ImageLayout& layout = input.layout;
  const int pixel_bytes = layout.pixel_bytes();
  uint8_t constant[8] = {};
  if (filter.opaque_border) {
    std::memset(constant + pixel_bytes - layout.sample_bytes, 255, layout.sample_bytes);
  }
  HostImage copy(WithSize(layout, {area.width, area.height}));
  for (int row = 0; row < area.height; ++row) {
    const int y = BorderIndex(area.y + row, layout.height, filter.border);
    for (int column = 0, run; column < area.width; column += run) {
      const int x = BorderIndex(area.x + column, layout.width, filter.border);
      const bool outside = x < 0 || y < 0;
      run = !outside && x == area.x + column ? std::min(layout.width - x, area.width - column) : 1;
      std::memcpy(copy.Row(row) + column * pixel_bytes,
                  outside ? constant : input.Row(y) + x * pixel_bytes, run * pixel_bytes);
    }
  }
  return copy;
}

}  // namespace

void OpenCvGaussian(const HostImage& input, const Window& window, Rect rect, HostImage& output) {
  const auto [x, y] = *window.gaussian;
  const HostImage padded = CopyWithBorder(input, window.filter,
                                          {rect.x - x.size / 2, rect.y - y.size / 2,
                                           rect.width + x.size - 1, rect.height + y.size - 1});
  cv::Mat blurred;
  cv::GaussianBlur(padded.AsMat(), blurred, {x.size, y.size}, x.sigma, y.sigma,
                   cv::BORDER_REPLICATE, cv::ALGO_HINT_ACCURATE);
  blurred({x.size / 2, y.size / 2, rect.width, rect.height})
      .copyTo(output.AsMat()({rect.x, rect.y, rect.width, rect.height}));
}

}  // namespace gridfill
