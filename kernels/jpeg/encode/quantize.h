// From a block of a plane to its quantised coefficients.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/dct.h"
#include "kernels/jpeg/tables.h"

namespace gridfill {

// Up to this, a divisor's reciprocal is exact enough, and a baseline JPEG can list it.
inline constexpr int kMaxDivisor = 255;

// Divides by multiplying.
struct Reciprocals {
  // These are loaded in one instruction.
  struct alignas(16) Four {
    float factors[4];
  };

  // Each lies just above its true value, so that halves round away from 0 for either sign.
  static Reciprocals Of(const Quantization& quantization) {
    Reciprocals reciprocals;
    for (int component = 0; component < kMaxComponents; ++component) {
      for (int k = 0; k < kBlockSamples; ++k) {
        // ForwardDct's results are 8 times too large.
        reciprocals.fours[component][k / 4].factors[k % 4] =
            (1 + 0x1p-20F) / static_cast<float>(8 * quantization[component][k]);
      }
    }
    return reciprocals;
  }

  Four fours[kMaxComponents][kBlockSamples / 4];
};

// A coefficient times one of those, rounded to a whole number.
class Quantized {
 public:
  GRIDFILL_HD Quantized(int coefficient, float reciprocal)
      : sum_(static_cast<float>(coefficient) * reciprocal + kRounder) {}

  GRIDFILL_HD int16_t value() const { return static_cast<int16_t>(std::bit_cast<int>(sum_)); }
  GRIDFILL_HD bool is_zero() const { return sum_ == kRounder; }

 private:
  // Floats of this size are whole numbers. So adding it rounds the product and leaves it in the
  // low bits, which is cheaper than a conversion.
  static constexpr float kRounder = 0x1.8p23F;

  float sum_;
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
    for (int x = 0; x < kBlockSide; ++x) samples[kBlockSide * y + x] = row[x];
  }
  ForwardDct(samples);
  CoefficientPair pairs[kBlockSamples / 2];
  uint64_t nonzero = 0;
  GRIDFILL_UNROLL
  for (int first = 0; first < kBlockSamples; first += 4) {
    const Reciprocals::Four four = reciprocals.fours[component][first / 4];
    GRIDFILL_UNROLL
    for (int k = first; k < first + 4; ++k) {
      const Quantized quantized(samples[FromZigzag(k)], four.factors[k % 4]);
      pairs[k / 2].values[k % 2] = quantized.value();
      if (!quantized.is_zero()) nonzero |= uint64_t{1} << k;
    }
  }
  to.Store(block, pairs, real == place ? nonzero : 0);
}

}  // namespace gridfill
