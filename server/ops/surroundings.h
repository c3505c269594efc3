// For the CPU forms of filters that read a window around each pixel.
#pragma once

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "kernels/window/surroundings.h"
#include "server/base/bands.h"

namespace gridfill {

// A copy of `rect` with a margin on every side, which may reach far beyond the image.
cv::Mat CopyWithMargin(const Surroundings& input, Rect rect, Extent margin);

// Cuts `part` into tiles that each take about a band's time, and adds a call of `run(tile)` for
// each. They are as square as the part allows, which keeps their margins small.
template <typename Run>
void AddTileBands(Bands& bands, Rect part, double pixel_ns, int min_side, const Run& run) {
  const int area =
      static_cast<int>(std::clamp<double>(kHostBandNs / pixel_ns, min_side * min_side, 1 << 22));
  const int height =
      std::min(part.height, std::max(static_cast<int>(std::sqrt(area)), area / part.width));
  const Extent extent = {part.width, part.height};
  const Extent shape = {area / height, height};
  for (int i = 0; i < CountTiles(extent, shape); ++i) {
    Rect tile = TileRect(extent, shape, i);
    tile.x += part.x;
    tile.y += part.y;
    AddBand(bands, static_cast<int64_t>(tile.area() * pixel_ns), [run, tile] { run(tile); });
  }
}

// A rectangle of pixels, as the kernels whose extents are in samples take it.
inline Rect InSamples(Rect pixels, int channels) {
  return {pixels.x * channels, pixels.y, pixels.width * channels, pixels.height};
}

}  // namespace gridfill
