// From a block of a plane to its quantised coefficients.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/dct.h"
#include "kernels/jpeg/tables.h"

namespace gridfill {

// Up to this, a divisor's reciprocal is exact enough, and a baseline JPEG can list it.
inline constexpr int kMaxDivisor = 255;

// Divides by multiplying.
struct alignas(16) Reciprocals {
  // Each lies just above its true value, so that halves round away from 0 for either sign.
  static Reciprocals Of(const Quantization& quantization) {
    Reciprocals reciprocals;
    for (int component = 0; component < kMaxComponents; ++component) {
      for (int k = 0; k < kBlockSamples; ++k) {
        // ForwardDct's results are 8 times too large.
        reciprocals.factors[component][k] = (1 << 29) / quantization[component][k] + 1;
      }
    }
    return reciprocals;
  }

  GRIDFILL_HD int Quantize(int component, int k, int value) const {
    return static_cast<int>((int64_t{value} * factors[component][k] + (int64_t{1} << 31)) >> 32);
  }

  int factors[kMaxComponents][kBlockSamples];  // in units of 2^-32
};

GRIDFILL_HD void TransformBlock(const JpegFrame& frame, uint8_t* planes,
                                const Reciprocals& reciprocals, int block, const Coefficients& to) {
  const int number = block / frame.unit_blocks();
  const int place = block % frame.unit_blocks();
  const Point unit = {number % frame.units().width, number / frame.units().width};
  const int real = frame.RealPlace(unit, place);
  const int component = frame.ComponentAt(place);
  const ImageView plane = frame.Plane(planes, component);
  const Point corner = frame.Corner(unit, real);
  int samples[kBlockSamples];
  GRIDFILL_UNROLL
  for (int y = 0; y < kBlockSide; ++y) {
    const auto row =
        Bytes<kBlockSide>::At(plane.Row(std::min(corner.y + y, plane.height - 1)) + corner.x);
    GRIDFILL_UNROLL
    for (int x = 0; x < kBlockSide; ++x) samples[kBlockSide * y + x] = row[x] - 128;
  }
  ForwardDct(samples);
  CoefficientPair pairs[kBlockSamples / 2];
  uint64_t nonzero = 0;
  GRIDFILL_UNROLL
  for (int k = 0; k < kBlockSamples; ++k) {
    const int value = reciprocals.Quantize(component, k, samples[FromZigzag(k)]);
    pairs[k / 2].values[k % 2] = static_cast<int16_t>(value);
    if (value != 0) nonzero |= uint64_t{1} << k;
  }
  to.Store(block, pairs, real == place ? nonzero : 0);
}

}  // namespace gridfill
