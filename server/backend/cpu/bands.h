// Each operation as a list of host functions to be run in order. Each is of bounded cost, but
// for the mean of a huge cell, which is not split.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "server/backend/blur_work.h"
#include "server/backend/matmul_work.h"
#include "server/batching/host_pool.h"

namespace gridfill {

using Bands = std::deque<HostPool::Band>;

// The last band puts the result in `work`.
Bands BlurBands(BlurWork& work);
Bands MatMulBands(MatMulWork& work);

inline constexpr int64_t kHostBandNs = 20'000'000;

template <typename Run>
void AddBand(Bands& bands, int64_t cost_ns, Run run) {
  bands.push_back({cost_ns, [run = std::move(run)]() mutable {
                     run();
                     return absl::OkStatus();
                   }});
}

// Cuts `rect` into bands of rows, and adds a call of `run(band)` for each.
template <typename Run>
void AddRowBands(Bands& bands, Rect rect, int64_t row_cost_ns, const Run& run, int min_rows = 1) {
  const int64_t step = std::max<int64_t>(kHostBandNs / (row_cost_ns + 1), min_rows);
  for (int64_t y = 0; y < rect.height; y += step) {
    const Rect band = {rect.x, static_cast<int>(rect.y + y), rect.width,
                       static_cast<int>(std::min(step, rect.height - y))};
    AddBand(bands, band.height * row_cost_ns, [run, band] { run(band); });
  }
}

}  // namespace gridfill
