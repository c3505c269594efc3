// Host work, cut into bands: functions to be run in order, each short enough that other requests
// and a cancellation can get in between.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "kernels/grid/grid.h"
#include "server/base/status.h"

namespace gridfill {

struct Band {
  int64_t cost_ns;  // a rough guess
  absl::AnyInvocable<absl::Status()> run;
};
using Bands = std::vector<Band>;

inline constexpr int64_t kHostBandNs = 20'000'000;

inline void Append(Bands more, Bands& bands) { std::ranges::move(more, std::back_inserter(bands)); }

inline int64_t CostNs(const Bands& bands) {
  int64_t cost_ns = 0;
  for (const Band& band : bands) cost_ns += band.cost_ns;
  return cost_ns;
}

// Runs them on this thread, until one fails.
inline absl::Status RunNow(Bands bands) {
  for (Band& band : bands) RETURN_IF_ERROR(band.run());
  return absl::OkStatus();
}

// For a `run` that cannot fail.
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
