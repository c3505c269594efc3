// Exact area averaging, which serves resizing and pixelating. Each output pixel is the mean of the
// rectangle of input that it covers: its footprint.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "kernels/grid/image_view.h"

namespace gridfill {

// The input pixels under one output pixel, along one axis.
struct alignas(16) AreaSpan {
  // `unit` is the weight of a whole input pixel.
  GRIDFILL_HD uint32_t Weight(int index, uint32_t unit) const {
    return index == 0 ? first_weight : index == count - 1 ? last_weight : unit;
  }
  GRIDFILL_HD uint32_t TotalWeight(uint32_t unit) const {
    return count == 1 ? first_weight : first_weight + (count - 2) * unit + last_weight;
  }

  int first;
  int count;
  uint32_t first_weight;
  uint32_t last_weight;
};

// Lengths are whole numbers: an input pixel is `unit` long, and an output pixel `step` long.
struct AreaAxis {
  // For a resize whose first `skipped` outputs are cropped away.
  static AreaAxis Resize(int from, int64_t to, int64_t skipped = 0) {
    const int64_t common = std::gcd(int64_t{from}, to);
    const auto step = static_cast<int>(from / common);
    return {skipped * step, static_cast<uint32_t>(to / common), step, 0, from};
  }
  // For cells that start at `anchor`, and are cut to the input pixels from `begin` up to `end`.
  static AreaAxis Cells(int anchor, int cell, int begin, int end) {
    return {anchor, 1, cell, begin, end};
  }

  GRIDFILL_HD AreaSpan Span(int output) const {
    const int64_t from = std::max(start + int64_t{output} * step, int64_t{begin} * unit);
    const int64_t to = std::min(start + int64_t{output + 1} * step, int64_t{end} * unit);
    const int64_t first = Inputs(from);
    const int64_t last = Inputs(to - 1);
    return {static_cast<int>(first), static_cast<int>(last - first + 1),
            static_cast<uint32_t>(std::min(to, (first + 1) * unit) - from),
            static_cast<uint32_t>(to - std::max(from, last * unit))};
  }
  // No span has more inputs.
  int most_inputs() const {
    return static_cast<int>(std::min<int64_t>(CeilDiv<int64_t>(step - 1, unit) + 1, end - begin));
  }
  // The whole input pixels in a length. A GPU divides 32-bit numbers several times faster.
  GRIDFILL_HD int64_t Inputs(int64_t length) const {
    return length <= UINT32_MAX ? static_cast<uint32_t>(length) / unit : length / unit;
  }

  int64_t start;  // of the first output
  uint32_t unit;
  int step;  // at most 65,535, and so is every weight
  int begin;
  int end;
};

// Sums stay below 2^64: 32 bits of sample and alpha, times 32 bits of weight.
template <typename Type>
struct AreaSums {
  using Sample = typename Type::Sample;
  static constexpr int kLast = Type::kChannels - 1;

  GRIDFILL_HD void Add(const Sample* pixel, uint32_t weight, bool weigh_by_alpha) {
    const uint32_t alpha = weigh_by_alpha ? pixel[kLast] : 1;
    for (int c = 0; c < kLast; ++c) channels[c] += uint64_t{weight} * (alpha * pixel[c]);
    channels[kLast] += uint64_t{weight} * pixel[kLast];
  }
  GRIDFILL_HD void Store(uint64_t total_weight, bool weigh_by_alpha, Sample* pixel) const {
    for (int c = 0; c <= kLast; ++c) {
      pixel[c] = RoundedQuotient(channels[c],
                                 weigh_by_alpha && c < kLast ? channels[kLast] : total_weight);
    }
  }

  uint64_t channels[Type::kChannels] = {};
};

struct AverageProblem {
  ImageView input;
  ImageView output;
  AreaAxis x;
  AreaAxis y;
  bool weigh_by_alpha = false;
};

}  // namespace gridfill
