// From an image of any layout to a JPEG's planes, with libjpeg's roundings.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"
#include "kernels/jpeg/frame.h"

namespace gridfill {

// A pixel's three colours in the low bytes of a word, in the image's order and as 8 bits over
// white. A grey pixel's are equal.
template <typename Sample>
GRIDFILL_HD uint32_t OpaqueColors(const Sample* pixel, int channels) {
  constexpr uint32_t kFull = static_cast<Sample>(-1);
  const uint32_t alpha = channels % 2 == 0 ? pixel[channels - 1] : kFull;
  uint32_t colors = 0;
  for (int c = 0; c < 3; ++c) {
    const uint32_t sample = pixel[channels < 3 ? 0 : c];
    const uint32_t opaque = (sample * alpha + kFull * (kFull - alpha) + kFull / 2) / kFull;
    colors |= (sizeof(Sample) == 1 ? opaque : (opaque + 128) / 257) << 8 * c;
  }
  return colors;
}

// The 16 pixels from `at` on, as three bytes each. The last of the row repeats.
GRIDFILL_HD void LoadColors(const ImageView& image, Point at, Bytes<16> (&colors)[3]) {
  if (image.pixel_bytes() == 3 && at.x + 16 <= image.width) {
    GRIDFILL_UNROLL
    for (int i = 0; i < 3; ++i) colors[i] = Bytes<16>::At(image.Row(at.y) + 3 * at.x + 16 * i);
    return;
  }
  // Each pixel is shifted in from the top, which needs no index and so no unrolling.
  for (int i = 0; i < 16; ++i) {
    const int first = std::min(at.x + i, image.width - 1) * image.channels;
    const uint32_t pixel = image.sample_bytes == 1
                               ? OpaqueColors(image.Row(at.y) + first, image.channels)
                               : OpaqueColors(image.Row<uint16_t>(at.y) + first, image.channels);
    GRIDFILL_UNROLL
    for (int w = 0; w < 12; ++w) {
      uint32_t& word = colors[w / 4].words[w % 4];
      word = BitsFrom(w < 11 ? colors[(w + 1) / 4].words[(w + 1) % 4] : pixel, word, 8);
    }
  }
}

// Stores one row of a chroma plane from `sums`, each of `sampling.height` pixels of a column.
// libjpeg alternates its bias along the row, so that halves are not all rounded one way.
GRIDFILL_HD void StoreChroma(const int (&sums)[16], Extent sampling, uint8_t* row, int x) {
  const int tall = sampling.height - 1;
  if (sampling.width == 1) {
    Bytes<16> samples = {};
    GRIDFILL_UNROLL
    for (int i = 0; i < 16; ++i) samples.Set(i, (sums[i] + tall) >> tall);
    samples.StoreAt(row + x);
    return;
  }
  Bytes<8> samples = {};
  GRIDFILL_UNROLL
  for (int i = 0; i < 8; ++i) {
    samples.Set(i, (sums[2 * i] + sums[2 * i + 1] + tall + i % 2) >> (tall + 1));
  }
  samples.StoreAt(row + x / 2);
}

// Converts 16 pixels across, from `x` on, of the one or two rows that make the chroma row `y`.
// The planes' rows are filled to whole blocks. `x` is a multiple of 16.
GRIDFILL_HD void PixelsToPlanes(const ImageView& image, bool blue_first, const JpegFrame& frame,
                                int x, int y, uint8_t* planes) {
  constexpr int kHalf = 1 << 15;
  constexpr int kChromaBias = (128 << 16) + kHalf - 1;
  int blue[16] = {};
  int red[16] = {};
  for (int row = 0; row < frame.sampling.height; ++row) {
    const int image_y = std::min(y * frame.sampling.height + row, image.height - 1);
    Bytes<16> colors[3] = {};
    LoadColors(image, {x, image_y}, colors);
    Bytes<16> luma = {};
    GRIDFILL_UNROLL
    for (int i = 0; i < 16; ++i) {
      const auto color = [&](int c) { return colors[(3 * i + c) / 16][(3 * i + c) % 16]; };
      const int r = blue_first ? color(2) : color(0);
      const int g = color(1);
      const int b = blue_first ? color(0) : color(2);
      // JFIF's factors, in 65,536ths.
      luma.Set(i, (19595 * r + 38470 * g + 7471 * b + kHalf) >> 16);
      blue[i] += (32768 * b - 11059 * r - 21709 * g + kChromaBias) >> 16;
      red[i] += (32768 * r - 27439 * g - 5329 * b + kChromaBias) >> 16;
    }
    luma.StoreAt(frame.Plane(planes, 0).Row(image_y) + x);
  }
  if (frame.components == 1) return;
  StoreChroma(blue, frame.sampling, frame.Plane(planes, 1).Row(y), x);
  StoreChroma(red, frame.sampling, frame.Plane(planes, 2).Row(y), x);
}

}  // namespace gridfill
