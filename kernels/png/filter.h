// PNG's row filters. A filter stores each byte as its difference from a prediction.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/grid/unroll.h"
#include "kernels/png/deflate.h"
#include "kernels/png/paeth.h"

namespace gridfill {

enum RowFilter { kNoFilter, kSubFilter, kUpFilter, kAverageFilter, kPaethFilter, kFilterCount };

struct FilterCosts {
  GRIDFILL_HD FilterCosts operator+(FilterCosts other) const {
    GRIDFILL_UNROLL
    for (int filter = 0; filter < kFilterCount; ++filter) other.sums[filter] += sums[filter];
    other.changes += changes;
    other.gentle_changes += gentle_changes;
    return other;
  }

  int sums[kFilterCount] = {};  // of the differences' sizes
  int changes = 0;              // pixels that differ from the one to their left
  int gentle_changes = 0;       // by only a few levels, as in a photo
};

class RowFilterer {
 public:
  GRIDFILL_HD RowFilterer(const DeflateParams& p, int y) : p_(p), y_(y) {}

  // Both take every `step`-th pixel, from `first` on.
  GRIDFILL_HD FilterCosts Measure(int first, int step) const {
    FilterCosts costs;
    for (int x = first; x < p_.input.width; x += step) {
      int change = 0;
      for (int i = 0; i < p_.input.pixel_bytes(); ++i) {
        const Neighbors bytes = BytesAt(x, i);
        change = std::max(change, std::abs(bytes.own - bytes.left));
        GRIDFILL_UNROLL
        for (int filter = 0; filter < kFilterCount; ++filter) {
          costs.sums[filter] += std::abs(static_cast<int8_t>(bytes.Filtered(filter)));
        }
      }
      costs.changes += change > 0 ? 1 : 0;
      costs.gentle_changes += change > 0 && change <= 8 ? 1 : 0;
    }
    return costs;
  }

  // `costs` are the whole row's.
  GRIDFILL_HD void Write(const FilterCosts& costs, int first, int step) const {
    const int filter = Choose(costs);
    uint8_t* row = p_.stream + y_ * p_.stride_bytes();
    if (first == 0) *row = static_cast<uint8_t>(filter);
    for (int x = first; x < p_.input.width; x += step) {
      for (int i = 0; i < p_.input.pixel_bytes(); ++i) {
        row[1 + x * p_.input.pixel_bytes() + i] =
            static_cast<uint8_t>(BytesAt(x, i).Filtered(filter));
      }
    }
  }

 private:
  struct Neighbors {
    GRIDFILL_HD int Filtered(int filter) const {
      if (filter == kNoFilter) return own;
      if (filter == kSubFilter) return own - left;
      if (filter == kUpFilter) return own - up;
      return own - (filter == kAverageFilter ? (left + up) / 2 : Paeth(left, up, corner));
    }

    int own, left, up, corner;
  };

  GRIDFILL_HD int Choose(const FilterCosts& costs) const {
    int best = 0;
    int least = costs.sums[0];
    GRIDFILL_UNROLL
    for (int filter = 1; filter < kFilterCount; ++filter) {
      if (costs.sums[filter] < least) best = filter;
      least = std::min(least, costs.sums[filter]);
    }
    // Text and drawings have even areas with sharp edges. Their shapes repeat best unfiltered.
    const bool drawn =
        10 * costs.changes < 7 * p_.input.width && 20 * costs.gentle_changes < 7 * costs.changes;
    return drawn && least > 2 * costs.changes * p_.input.pixel_bytes() ? kNoFilter : best;
  }

  // The file's i-th byte of a pixel. It has red first, and a sample's high byte first.
  GRIDFILL_HD Neighbors BytesAt(int x, int i) const {
    const int shift = p_.input.sample_bytes - 1;
    const int channel = p_.blue_first && (i >> shift) < 3 ? 2 - (i >> shift) : i >> shift;
    const uint8_t* own =
        p_.input.Row(y_) + x * p_.input.pixel_bytes() + (channel << shift) + (~i & shift);
    const int left = -p_.input.pixel_bytes();
    const int up = -p_.input.pitch_bytes;
    return {*own, x > 0 ? own[left] : 0, y_ > 0 ? own[up] : 0,
            x > 0 && y_ > 0 ? own[up + left] : 0};
  }

  const DeflateParams& p_;
  const int y_;
};

}  // namespace gridfill
