// The weights of a bilinear, bicubic or Lanczos resize along one axis, as Pillow has them, and the
// arithmetic that both back ends do with them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {

enum class ResampleFilter { kBilinear, kBicubic, kLanczos };

// Weights are whole numbers, with this many bits after the point.
inline constexpr int kWeightBits = 22;

struct ResampleAxis {
  // No output reads more inputs.
  int most_taps() const;
  // The inputs that an output reads, as x and width. Outputs count from the first that is kept.
  Rect InputsOf(int output) const;
  auto operator<=>(const ResampleAxis&) const = default;

  ResampleFilter filter;
  int from;
  int64_t to;
  // The outputs that a crop keeps.
  int64_t skipped;
  int kept;
  // Makes each output's weights add up to exactly 1, which 16-bit samples need and Pillow does not
  // do.
  bool exact_sum;
};

// A row of kTableHeadWords + most_taps() words for each output: its first input, its count of
// inputs, and their weights.
inline constexpr int kTableHeadWords = 2;
std::vector<uint32_t> WeightTable(const ResampleAxis& axis);

// The same weights for the quick kernels, which read inputs in aligned groups of four. It holds
// vectors of four words: first one for each output, led by its first group and its count of groups;
// then such a row for each group in turn, with its weights' low, middle and high signed bytes.
std::vector<uint32_t> PackedWeightTable(const ResampleAxis& axis);

// One output pixel's sums. With kByAlpha, a colour is sum(w * a * c) / sum(w * a).
template <typename Type, bool kByAlpha>
struct ResampleSums {
  using Sample = typename Type::Sample;
  using Sum = std::conditional_t<sizeof(Sample) == 1 && !kByAlpha, int32_t, int64_t>;
  static constexpr int kLast = Type::kChannels - 1;
  static constexpr Sum kTop = std::numeric_limits<Sample>::max();

  GRIDFILL_HD static Sample Clamp(Sum level) { return level < 0 ? 0 : level > kTop ? kTop : level; }
  GRIDFILL_HD static Sample Round(Sum sum) {
    return Clamp((sum + (1 << (kWeightBits - 1))) >> kWeightBits);
  }

  GRIDFILL_HD void Add(const Sample* pixel, Sum weight) {
    const Sum colour_weight = kByAlpha ? weight * pixel[kLast] : weight;
    for (int c = 0; c < kLast; ++c) channels[c] += colour_weight * pixel[c];
    channels[kLast] += weight * pixel[kLast];
  }

  // `total_weight` is that of all pixels added.
  GRIDFILL_HD void Store(Sum total_weight, Sample* pixel) const {
    pixel[kLast] = Round(channels[kLast]);
    for (int c = 0; c < kLast; ++c) {
      if constexpr (kByAlpha) {
        // Rounded weights add up to nearly 1. Taking that for 1 where all is opaque gives an opaque
        // image the bytes of one without alpha.
        const Sum divisor =
            channels[kLast] == kTop * total_weight ? kTop << kWeightBits : channels[kLast];
        pixel[c] = divisor <= 0 ? 0 : Clamp(RoundedQuotient(channels[c], divisor));
      } else {
        pixel[c] = Round(channels[c]);
      }
    }
  }

  Sum channels[Type::kChannels] = {};
};

// Makes one output pixel from its row of the WeightTable. Inputs lie `stride_bytes` apart from
// `line`.
template <typename Type, bool kByAlpha>
GRIDFILL_HD void ResamplePixel(const uint8_t* line, int stride_bytes, const uint32_t* table_row,
                               typename Type::Sample* out) {
  ResampleSums<Type, kByAlpha> sums;
  int total_weight = 0;
  line += int64_t{table_row[0]} * stride_bytes;
  for (uint32_t i = 0; i < table_row[1]; ++i, line += stride_bytes) {
    const auto weight = static_cast<int>(table_row[kTableHeadWords + i]);
    sums.Add(reinterpret_cast<const typename Type::Sample*>(line), weight);
    total_weight += weight;
  }
  sums.Store(total_weight, out);
}

}  // namespace gridfill
