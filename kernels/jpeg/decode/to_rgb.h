// From a JPEG's three planes to RGB, with libjpeg's roundings.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"
#include "kernels/jpeg/frame.h"

namespace gridfill {

// The chroma of the 16 pixels from `at` on. Where a plane has half the size, a pixel takes three
// quarters of its own sample and one quarter of the nearest other, and an edge repeats.
GRIDFILL_HD void UpsampleChroma(const ImageView& plane, Extent sampling, Point at, int (&out)[16]) {
  const bool lower = at.y % 2 == 1;
  // libjpeg merely repeats the samples of a plane this narrow.
  const bool blends = sampling.width == 1 || plane.width > 2;
  const int own_y = at.y >> (sampling.height - 1);
  const int other_y = sampling.height == 1 || !blends
                          ? own_y
                          : std::clamp(own_y + (lower ? 1 : -1), 0, plane.height - 1);
  const uint8_t* own = plane.Row(own_y);
  const uint8_t* other = plane.Row(other_y);
  if (sampling.width == 1) {
    const auto near = Bytes<16>::At(own + at.x);
    const auto far = Bytes<16>::At(other + at.x);
    GRIDFILL_UNROLL
    for (int i = 0; i < 16; ++i) out[i] = (3 * near[i] + far[i] + (lower ? 2 : 1)) >> 2;
    return;
  }
  const int x = at.x / 2;
  const auto near = Bytes<8>::At(own + x);
  const auto far = Bytes<8>::At(other + x);
  const auto column = [&](int i) { return 3 * own[i] + other[i]; };
  int columns[10];
  columns[0] = column(std::max(x - 1, 0));
  GRIDFILL_UNROLL
  for (int i = 0; i < 8; ++i)
    columns[i + 1] = x + i < plane.width ? 3 * near[i] + far[i] : columns[i];
  columns[9] = column(std::min(x + 8, plane.width - 1));
  const int left_bias = sampling.height == 2 ? 8 : 4;
  const int right_bias = sampling.height == 2 ? 7 : 8;
  GRIDFILL_UNROLL
  for (int i = 0; i < 8; ++i) {
    const int middle = columns[i + 1];
    const bool repeats = i < 2 && !blends;
    out[2 * i] = (3 * middle + (repeats ? middle : columns[i]) + left_bias) >> 4;
    out[2 * i + 1] = (3 * middle + (repeats ? middle : columns[i + 2]) + right_bias) >> 4;
  }
}

// Writes the 16 pixels from `at` on, as far as the row and its padding reach. `at.x` is a multiple
// of 16.
GRIDFILL_HD void PlanesToRgb(const JpegFrame& frame, uint8_t* planes, Point at,
                             const ImageView& output) {
  constexpr int kHalf = 1 << 15;
  const auto luma = Bytes<16>::At(frame.Plane(planes, 0).Row(at.y) + at.x);
  int blue[16];
  int red[16];
  UpsampleChroma(frame.Plane(planes, 1), frame.sampling, at, blue);
  UpsampleChroma(frame.Plane(planes, 2), frame.sampling, at, red);
  Bytes<16> rgb[3] = {};
  GRIDFILL_UNROLL
  for (int i = 0; i < 16; ++i) {
    // JFIF's factors, in 65,536ths.
    const int y = (luma[i] << 16) + kHalf;
    const int cb = blue[i] - 128;
    const int cr = red[i] - 128;
    const int colors[3] = {y + 91881 * cr, y - 22554 * cb - 46802 * cr, y + 116130 * cb};
    GRIDFILL_UNROLL
    for (int c = 0; c < 3; ++c) {
      rgb[(3 * i + c) / 16].Set((3 * i + c) % 16, ClampToByte(colors[c] >> 16));
    }
  }
  GRIDFILL_UNROLL
  for (int i = 0; i < 3; ++i) {
    const int offset_bytes = 3 * at.x + 16 * i;
    if (offset_bytes < output.pitch_bytes) rgb[i].StoreAt(output.Row(at.y) + offset_bytes);
  }
}

}  // namespace gridfill
