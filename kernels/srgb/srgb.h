// Converts RGB pixels to sRGB by tone curves and a matrix. It is all integers, so the host and the
// GPU give the same bytes.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

inline constexpr int kLinearBits = 24;  // white, in linear light, is 1 << kLinearBits
inline constexpr int kSrgbMatrixBits = 20;
inline constexpr int kSrgbCurveBits = 12;  // sRGB's curve has 1 << kSrgbCurveBits segments

// The table is words: the matrix row by row, sRGB's curve as 16-bit samples times 256, and then the
// curve from each channel's samples to linear light. A curve is its segments' ends, with the last
// one twice, so that interpolation needs no test.
inline constexpr int kSrgbCurveOffsetWords = 9;
inline constexpr int kInputCurvesOffsetWords = kSrgbCurveOffsetWords + (1 << kSrgbCurveBits) + 2;

GRIDFILL_HD int InputCurveSegments(int sample_bytes) { return sample_bytes == 1 ? 255 : 4095; }

// Extents are in pixels.
struct SrgbParams {
  ImageView input;  // RGB or RGBA
  ImageView output;
  const int32_t* table;
  Point origin;
};

template <typename Sample>
GRIDFILL_HD void PixelToSrgb(const SrgbParams& p, int x, int y) {
  constexpr bool kWide = sizeof(Sample) == 2;
  const int segments = InputCurveSegments(sizeof(Sample));
  const Sample* in = p.input.Row<Sample>(y) + x * p.input.channels;
  Sample* out = p.output.Row<Sample>(y) + x * p.input.channels;
  int64_t linear[3];
  for (int c = 0; c < 3; ++c) {
    const int position = kWide ? in[c] * segments : 0;
    const int32_t* ends =
        p.table + kInputCurvesOffsetWords + c * (segments + 2) + (kWide ? position / 65535 : in[c]);
    linear[c] = ends[0];
    if (kWide) linear[c] += int64_t{ends[1] - ends[0]} * (position % 65535) / 65535;
  }
  for (int c = 0; c < 3; ++c) {
    constexpr int kWhite = 1 << kLinearBits;
    constexpr int kFractionBits = kLinearBits - kSrgbCurveBits;
    const int32_t* row = p.table + 3 * c;
    const int64_t sum =
        (row[0] * linear[0] + row[1] * linear[1] + row[2] * linear[2]) >> kSrgbMatrixBits;
    const int light = sum < 0 ? 0 : sum > kWhite ? kWhite : static_cast<int>(sum);
    const int32_t* ends = p.table + kSrgbCurveOffsetWords + (light >> kFractionBits);
    const int value =
        ends[0] + ((ends[1] - ends[0]) * (light & ((1 << kFractionBits) - 1)) >> kFractionBits);
    constexpr int kUnit = kWide ? 256 : 256 * 257;
    out[c] = static_cast<Sample>((value + kUnit / 2) / kUnit);
  }
  if (p.input.channels == 4) out[3] = in[3];
}

GRIDFILL_HD void ToSrgb(const SrgbParams& p, int x, int y) {
  p.input.sample_bytes == 1 ? PixelToSrgb<uint8_t>(p, x, y) : PixelToSrgb<uint16_t>(p, x, y);
}

const Variant& SrgbVariant();

}  // namespace gridfill
