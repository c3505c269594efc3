// A separable filter in whole numbers, and what it reads beyond an image's edges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {

enum class Border : uint8_t { kReflect101, kReflect, kReplicate, kWrap, kConstant };

// The position in [0, length) that stands in for `position`, however far outside that lies.
// Gives -1 for the constant.
GRIDFILL_HD int BorderIndex(int position, int length, Border border) {
  if (position >= 0 && position < length) return position;
  if (border == Border::kConstant) return -1;
  if (border == Border::kReplicate || length == 1) return position < 0 ? 0 : length - 1;
  if (border == Border::kWrap) return (position % length + length) % length;
  const int repeats_edge = border == Border::kReflect ? 1 : 0;
  const int period = 2 * (length - 1 + repeats_edge);
  if (position < 0) position = -position - repeats_edge;
  if (position >= period) position %= period;
  return position < length ? position : period - repeats_edge - position;
}

// The weights along one axis: an odd number of them, centred.
struct Taps {
  std::vector<uint32_t> weights;

  int radius() const { return static_cast<int>(weights.size()) / 2; }
  uint32_t sum() const { return std::accumulate(weights.begin(), weights.end(), uint32_t{0}); }
  // Zero beyond the radius.
  uint32_t At(int offset) const {
    return offset < -radius() || offset > radius() ? 0 : weights[offset + radius()];
  }
};

// A result is the weighted sum over the window divided by divisor(), halves rounded up.
// Nothing is rounded before that, so every kernel gives the same bytes.
struct Filter {
  Taps x;
  Taps y;
  Border border = Border::kReflect101;
  // Whether the constant border's last channel is at its largest value rather than 0.
  bool opaque_border = false;

  // The columns, as x and width, that the windows over `rect` read from an image of that width.
  Rect ColumnsUnder(const Rect& rect, int image_width) const {
    const int left = rect.x - x.radius();
    const int right = rect.x + rect.width + x.radius();
    if (border == Border::kWrap && (left < 0 || right > image_width)) return {.width = image_width};
    return {.x = std::max(left, 0), .width = std::min(right, image_width) - std::max(left, 0)};
  }

  // Four bytes of the constant border, for 8-bit samples.
  uint32_t BorderWord(int channels) const {
    return !opaque_border ? 0 : channels == 2 ? 0xff00ff00 : 0xff000000;
  }

  // The weights across, then the weights down.
  std::vector<uint32_t> AllWeights() const {
    std::vector<uint32_t> all = x.weights;
    all.insert(all.end(), y.weights.begin(), y.weights.end());
    return all;
  }

  uint64_t divisor() const { return uint64_t{x.sum()} * y.sum(); }
};

}  // namespace gridfill
