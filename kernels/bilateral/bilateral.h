// A mean over a disc, in which a pixel counts for less the more it differs from the centre.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "kernels/grid/variant.h"
#include "kernels/window/surroundings.h"

namespace gridfill {

inline constexpr int kMaxBilateralRadius = 15;
// The length of the table from a difference in colour to a weight.
inline constexpr int kColorWeights = 1024;

struct BilateralTap {
  int16_t x;
  int16_t y;
  float weight;
};

// Extents are in pixels. The constants are the colour weights, and then the taps.
struct BilateralParams {
  Surroundings input;
  ImageView output;
  // The one or three channels that are filtered together.
  int first_channel;
  int channel_count;
  bool copies_alpha;
  int radius;
  int tap_count;
  int difference_shift;  // for 16 bits, the low bits that the table of colour weights ignores
  Point origin;
};

// One pixel's sums. The host and the GPU get the same bits, whether or not they fuse a multiply
// with an add, as every product is exact.
template <typename Sample>
class BilateralSums {
 public:
  using Real = std::conditional_t<sizeof(Sample) == 1, float, double>;
  // Up to three samples, from the lowest bits on.
  using Colors = std::conditional_t<sizeof(Sample) == 1, uint32_t, uint64_t>;
  static constexpr int kBits = 8 * sizeof(Sample);

  // Where in the table of colour weights a pixel lies.
  GRIDFILL_HD static int WeightIndex(Colors own, Colors centre, int difference_shift) {
#ifdef __CUDA_ARCH__
    if constexpr (kBits == 8) return __vsadu4(own, centre);
#endif
    int sum = 0;
    for (int c = 0; c < 3; ++c) {
      const int difference = Channel(own, c) - Channel(centre, c);
      sum += difference < 0 ? -difference : difference;
    }
    return std::min(sum >> difference_shift, kColorWeights - 1);
  }

  GRIDFILL_HD void Add(Colors colors, float color_weight, float space_weight) {
    // With 16 significant bits, its product with an 8-bit sample fits a float.
    const Real weight = std::bit_cast<float>(
        std::bit_cast<uint32_t>(color_weight * (space_weight * kWeightScale)) & ~255U);
    weights_ += weight;
    for (int c = 0; c < 3; ++c) sums_[c] += weight * AsReal(colors, c);
  }

  GRIDFILL_HD Sample Mean(int channel) const {
    return static_cast<Sample>(
        static_cast<int>(sums_[channel] * kSumScale / (weights_ / kWeightScale) + Real{0.5}));
  }

 private:
  GRIDFILL_HD static int Channel(Colors colors, int c) {
    return static_cast<Sample>(colors >> kBits * c);
  }

  // On a GPU a conversion is slow. But a byte, taken as it is for the bits of a float, is its value
  // times 2^-149. Weights are scaled up to keep the products normal, and powers of two change no
  // bit.
#ifdef __CUDA_ARCH__
  static constexpr bool kReadsBytesAsFloats = kBits == 8;
#else
  static constexpr bool kReadsBytesAsFloats = false;
#endif
  static constexpr float kWeightScale = kReadsBytesAsFloats ? 0x1p116F : 1;
  static constexpr float kSumScale = kReadsBytesAsFloats ? 0x1p33F : 1;

  GRIDFILL_HD static Real AsReal(Colors colors, int c) {
#ifdef __CUDA_ARCH__
    if constexpr (kReadsBytesAsFloats) return __uint_as_float(__byte_perm(colors, 0, 0x4440 + c));
#endif
    return Channel(colors, c);
  }

  Real sums_[3] = {};
  Real weights_ = 0;
};

// For samples of that size.
std::span<const Variant> BilateralVariants(int sample_bytes);

}  // namespace gridfill
