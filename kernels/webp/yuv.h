// Converts 8-bit RGB to the planes of a lossy WebP, with libwebp's results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"
#include "kernels/grid/words.h"

namespace gridfill {

// Luma, and then blue and red chroma at half the size. Their rows are packed.
struct YuvPlanes {
  GRIDFILL_HD Extent chroma_size() const {
    return {CeilDiv(size.width, 2), CeilDiv(size.height, 2)};
  }
  // Of the first `count` planes.
  GRIDFILL_HD int Bytes(int count) const {
    const Extent chroma = chroma_size();
    return count == 0 ? 0 : size.width * size.height + (count - 1) * chroma.width * chroma.height;
  }
  GRIDFILL_HD uint8_t* Plane(int number) const { return data + Bytes(number); }

  Extent size;
  uint8_t* data = nullptr;
};

// Chroma is made from the mean of four pixels, taken on a scale with a gamma of 0.8.
struct ChromaGamma {
  static ChromaGamma Make() {
    constexpr double kGamma = 0.8;
    ChromaGamma made;
    for (int i = 0; i < 256; ++i)
      made.to_scale[i] = std::lround(std::pow(i / 255.0, kGamma) * 4095);
    for (int i = 0; i <= 32; ++i) {
      made.from_scale[i] = std::lround(std::pow(i * 128 / 4095.0, 1 / kGamma) * 255);
    }
    return made;
  }

  // Four times the level, from the sum of four values on the scale.
  GRIDFILL_HD int FromSum(int sum) const {
    const int step = sum / 512;
    const int past = sum % 512;
    return (from_scale[step] * (512 - past) + from_scale[step + 1] * past + 64) / 128;
  }

  uint16_t to_scale[256];
  uint16_t from_scale[33];
};

// Its extent is that of a chroma plane, and its constants are a ChromaGamma.
struct ToYuvParams {
  ImageView input;
  bool blue_first;
  YuvPlanes output;
  Point origin;
};
const Variant& ToYuvVariant();

// Converts the pixels of one chroma sample. At an odd edge, the last pixel counts twice.
GRIDFILL_HD void ToYuv(const ToYuvParams& p, const ChromaGamma& gamma, Point chroma) {
  int sums[3] = {};
  GRIDFILL_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int x = std::min(2 * chroma.x + i % 2, p.input.width - 1);
    const int y = std::min(2 * chroma.y + i / 2, p.input.height - 1);
    const uint8_t* pixel = p.input.Row(y) + 3 * x;
    const int rgb[] = {pixel[p.blue_first ? 2 : 0], pixel[1], pixel[p.blue_first ? 0 : 2]};
    // BT.601 in 16 fractional bits, for levels from 16 on.
    p.output.data[y * p.input.width + x] =
        16 + ((16839 * rgb[0] + 33059 * rgb[1] + 6420 * rgb[2] + (1 << 15)) >> 16);
    GRIDFILL_UNROLL
    for (int c = 0; c < 3; ++c) sums[c] += gamma.to_scale[rgb[c]];
  }
  const int red = gamma.FromSum(sums[0]);
  const int green = gamma.FromSum(sums[1]);
  const int blue = gamma.FromSum(sums[2]);
  const auto level = [](int sum) { return ClampToByte(128 + ((sum + (1 << 17)) >> 18)); };
  const int at = chroma.y * p.output.chroma_size().width + chroma.x;
  p.output.Plane(1)[at] = level(-9719 * red - 19081 * green + 28800 * blue);
  p.output.Plane(2)[at] = level(28800 * red - 24116 * green - 4684 * blue);
}

}  // namespace gridfill
