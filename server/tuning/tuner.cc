#include "server/tuning/tuner.h"

#include <algorithm>
#include <utility>

#include "server/base/status.h"

namespace gridfill {
namespace {

// A candidate this many times slower than the best is not worth timing again.
constexpr double kHopeless = 2;
// A launch's jitter is microseconds, so short trials get more rounds: until the best adds up to
// this.
constexpr double kEnoughUs = 500;
constexpr int kMostRounds = 25;

absl::StatusOr<TuningRow> TuneOne(const Workload& workload, int rounds) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Trial> trial, workload.make_trial());
  for (const std::string& variant : workload.candidates) {
    if (const absl::Status status = trial->Verify(variant); !status.ok()) {
      return absl::InternalError(absl::StrCat("variant ", variant, " failed its check on workload ",
                                              workload.name, ": ", status.message()));
    }
  }

  // Taking turns spreads any drift in the card's clocks over all candidates.
  std::vector<std::vector<double>> times_us(workload.candidates.size());
  double best_us = 1e300;
  for (int round = 0; round < rounds || (round < kMostRounds && round * best_us < kEnoughUs);
       ++round) {
    for (size_t i = 0; i < times_us.size(); ++i) {
      if (round >= 2 && std::ranges::min(times_us[i]) > kHopeless * best_us) continue;
      ASSIGN_OR_RETURN(const double time_us, trial->TimeUs(workload.candidates[i]));
      times_us[i].push_back(time_us);
      best_us = std::min(best_us, time_us);
    }
  }

  TuningRow row = {.operation = workload.operation, .workload = workload.name};
  for (size_t i = 0; i < times_us.size(); ++i) {
    std::ranges::sort(times_us[i]);
    row.candidates.push_back({workload.candidates[i], times_us[i][(times_us[i].size() - 1) / 2]});
  }
  row.chosen = std::ranges::min(row.candidates, {}, &TuningRow::Candidate::time_us).variant;
  return row;
}

}  // namespace

const TuningRow* TuningTable::Find(std::string_view operation, std::string_view workload) const {
  const auto found = std::ranges::find_if(rows, [&](const TuningRow& row) {
    return row.operation == operation && row.workload == workload;
  });
  return found == rows.end() ? nullptr : &*found;
}

bool TuningTable::Lists(std::string_view variant) const {
  return std::ranges::any_of(rows, [&](const TuningRow& row) {
    return std::ranges::count(row.candidates, variant, &TuningRow::Candidate::variant) > 0;
  });
}

absl::StatusOr<TuningTable> Tune(std::span<const Workload> workloads, int rounds) {
  TuningTable table;
  for (const Workload& workload : workloads) {
    if (workload.candidates.empty()) continue;
    ASSIGN_OR_RETURN(TuningRow row, TuneOne(workload, rounds));
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace gridfill
