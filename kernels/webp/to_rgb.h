// The last step of decoding a lossy WebP: from its planes to RGB, with the same bytes as libwebp.
#pragma once

#include <algorithm>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in pixels of the output.
struct WebpToRgbParams {
  ImageView planes;  // Y, with U and V side by side below it. Its width is even.
  ImageView output;
  Point origin;
};

GRIDFILL_HD void WebpPixelToRgb(const WebpToRgbParams& p, int x, int y) {
  const int width = p.planes.width / 2, height = p.planes.height - p.output.height;
  // A pixel's chroma is a blend of the four nearest samples.
  const auto beside = [](int at, int count) {
    return std::clamp(at / 2 + (at % 2 == 0 ? -1 : 1), 0, count - 1);
  };
  const uint8_t* near = p.planes.Row(p.output.height + y / 2);
  const uint8_t* far = p.planes.Row(p.output.height + beside(y, height));
  const auto chroma = [&](int left) {
    const int own = left + x / 2, other = left + beside(x, width);
    return (9 * near[own] + 3 * (near[other] + far[own]) + far[other] + 8) >> 4;
  };
  // BT.601 with limited range, in 64ths of a level. Each product is rounded down by itself.
  const int luma = p.planes.Row(y)[x] * 19077 >> 8, u = chroma(0), v = chroma(width);
  const auto level = [](int value) { return static_cast<uint8_t>(std::clamp(value >> 6, 0, 255)); };
  uint8_t* rgb = p.output.Row(y) + 3 * x;
  rgb[0] = level(luma + (v * 26149 >> 8) - 14234);
  rgb[1] = level(luma - (u * 6419 >> 8) - (v * 13320 >> 8) + 8708);
  rgb[2] = level(luma + (u * 33050 >> 8) - 17685);
}

const Variant& WebpToRgbVariant();

}  // namespace gridfill
