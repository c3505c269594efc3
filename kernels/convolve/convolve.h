// A weighted sum over a window, with any whole weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/variant.h"
#include "kernels/window/divider.h"
#include "kernels/window/surroundings.h"

namespace gridfill {

inline constexpr int kMaxConvolveSide = 31;

// Extents are samples by rows, and start on a multiple of 16 pixels.
struct ConvolveParams {
  // A sum cannot overflow: it has under 2^10 terms of under 2^47, and the bias is at most 2^62.
  template <typename Sample>
  GRIDFILL_HD Sample Finish(int64_t sum) const {
    const int64_t biased = sum + bias;
    return biased < 0 ? 0 : std::min<int64_t>(biased / divisor, static_cast<Sample>(-1));
  }

  Surroundings input;
  ImageView output;
  Extent window;
  int64_t divisor;  // positive
  int64_t bias;     // added before the division: the offset, and a half to round with
  Divider divider;  // for the byte kernel
  bool keeps_alpha;
  Point origin;
};

// Their constants are the weights, row by row.
std::span<const Variant> ConvolveAnyVariants();

// These take 8-bit samples, and weights that fit a signed byte. A word holds four rows of a column,
// so that one instruction multiplies and adds them all.
std::span<const Variant> ConvolveByteVariants();

// The words of a column that the windows of four rows of results reach.
GRIDFILL_HD constexpr int ConvolveColumnWords(int height) { return CeilDiv(height + 3, 4); }

// Their constants: for each column and each of those words, the weights for each of the four rows.
inline std::vector<uint32_t> ConvolveByteWords(std::span<const int32_t> weights, Extent window) {
  const int words = ConvolveColumnWords(window.height);
  std::vector<uint32_t> packed(size_t{4} * window.width * words);
  for (int y = 0; y < window.height; ++y) {
    for (int x = 0; x < window.width; ++x) {
      const uint32_t byte = weights[y * window.width + x] & 255;
      for (int row = 0; row < 4; ++row) {
        packed[4 * (x * words + (y + row) / 4) + row] |= byte << (y + row) % 4 * 8;
      }
    }
  }
  return packed;
}

}  // namespace gridfill
