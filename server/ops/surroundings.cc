#include "server/ops/surroundings.h"

#include <cstring>

#include "server/ops/mat.h"

namespace gridfill {

// cv::copyMakeBorder would need the whole width and height to wrap.
cv::Mat CopyWithMargin(const Surroundings& input, Rect rect, Extent margin) {
  const ImageView& image = input.image;
  const Rect area = {rect.x - margin.width, rect.y - margin.height, rect.width + 2 * margin.width,
                     rect.height + 2 * margin.height};
  const int pixel_bytes = image.pixel_bytes();
  uint8_t constant[8] = {};
  if (input.opaque_border) {
    std::memset(constant + pixel_bytes - image.sample_bytes, 255, image.sample_bytes);
  }
  cv::Mat copy(area.height, area.width, MatType(image));
  for (int row = 0; row < area.height; ++row) {
    const int y = BorderIndex(area.y + row, image.height, input.border);
    for (int column = 0, run; column < area.width; column += run) {
      const int x = BorderIndex(area.x + column, image.width, input.border);
      const bool outside = x < 0 || y < 0;
      run = !outside && x == area.x + column ? std::min(image.width - x, area.width - column) : 1;
      std::memcpy(copy.ptr(row) + column * pixel_bytes,
                  outside ? constant : image.Row(y) + x * pixel_bytes, run * pixel_bytes);
    }
  }
  return copy;
}

}  // namespace gridfill
