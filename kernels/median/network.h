// Medians of small windows by sorting networks, which have no branches. A Value is anything with a
// Min and a Max. The compiler drops each comparison that the median does not depend on.
#pragma once

#include <array>

#include "kernels/grid/grid.h"
#include "kernels/grid/unroll.h"

namespace gridfill {

// Every `kStep`-th of `values` from `kFirst` on, up to `kEnd`.
template <size_t kFirst, size_t kEnd, size_t kStep, typename Value, size_t kCount>
GRIDFILL_HD auto Pick(const std::array<Value, kCount>& values) {
  std::array<Value, (kEnd - kFirst + kStep - 1) / kStep> picked;
  GRIDFILL_UNROLL
  for (int i = 0; i < static_cast<int>(picked.size()); ++i) picked[i] = values[kFirst + i * kStep];
  return picked;
}

// Batcher's odd-even merge of two sorted lists.
template <typename Value, size_t kA, size_t kB>
GRIDFILL_HD std::array<Value, kA + kB> Merged(const std::array<Value, kA>& a,
                                              const std::array<Value, kB>& b) {
  if constexpr (kA == 0) {
    return b;
  } else if constexpr (kB == 0) {
    return a;
  } else if constexpr (kA == 1 && kB == 1) {
    return {Min(a[0], b[0]), Max(a[0], b[0])};
  } else {
    const auto even = Merged(Pick<0, kA, 2>(a), Pick<0, kB, 2>(b));
    const auto odd = Merged(Pick<1, kA, 2>(a), Pick<1, kB, 2>(b));
    constexpr int kOdd = kA / 2 + kB / 2;
    constexpr int kEven = kA + kB - kOdd;
    std::array<Value, kA + kB> all;
    all[0] = even[0];
    all[kA + kB - 1] = kEven > kOdd ? even[kEven - 1] : odd[kOdd - 1];
    GRIDFILL_UNROLL
    for (int i = 0; i < (kEven > kOdd ? kOdd : kOdd - 1); ++i) {
      all[2 * i + 1] = Min(odd[i], even[i + 1]);
      all[2 * i + 2] = Max(odd[i], even[i + 1]);
    }
    return all;
  }
}

template <typename Value, size_t kCount>
GRIDFILL_HD std::array<Value, kCount> Sorted(const std::array<Value, kCount>& values) {
  if constexpr (kCount == 1) {
    return values;
  } else {
    return Merged(Sorted(Pick<0, kCount / 2, 1>(values)),
                  Sorted(Pick<kCount / 2, kCount, 1>(values)));
  }
}

template <size_t kFirst, size_t kEnd, typename Row>
GRIDFILL_HD auto MergedRows(const Row* sorted_rows) {
  if constexpr (kEnd - kFirst == 1) {
    return sorted_rows[kFirst];
  } else {
    constexpr size_t kMiddle = kFirst + (kEnd - kFirst == 2 ? 1 : 2);
    return Merged(MergedRows<kFirst, kMiddle>(sorted_rows), MergedRows<kMiddle, kEnd>(sorted_rows));
  }
}

// The medians of two windows, one a row below the other. They share all rows but two, which are
// merged once.
template <typename Value, size_t kSize>
GRIDFILL_HD std::array<Value, 2> TwoMedians(
    const std::array<Value, kSize> (&sorted_rows)[kSize + 1]) {
  constexpr int kRank = kSize * kSize / 2;
  const auto shared = MergedRows<1, kSize>(sorted_rows);
  std::array<Value, 2> medians;
  GRIDFILL_UNROLL
  for (int i = 0; i < 2; ++i) {
    // The least of the largest values, over all ways to take kRank + 1 from the two lists' starts.
    medians[i] = shared[kRank];
    GRIDFILL_UNROLL
    for (int own = 1; own <= static_cast<int>(kSize); ++own) {
      medians[i] = Min(medians[i], Max(shared[kRank - own], sorted_rows[i * kSize][own - 1]));
    }
  }
  return medians;
}

}  // namespace gridfill
