#include "bench/results.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace gridfill {

bool Results::Wants(std::string_view row) const {
  if (parts_.empty()) return !row.starts_with("extra_");
  return std::ranges::any_of(parts_,
                             [&](const auto& part) { return absl::StrContains(row, part); });
}

bool Results::WantsAny(std::initializer_list<std::string_view> rows) const {
  return std::ranges::any_of(rows, [this](std::string_view row) { return Wants(row); });
}

void Results::AddTimes(std::string_view row, double ours_us, double peer_us,
                       std::string_view remark) {
  Add(row, peer_us / ours_us, ours_us, peer_us, "us", remark);
}

void Results::AddRates(std::string_view row, double ours_per_s, double peer_per_s,
                       std::string_view remark) {
  Add(row, ours_per_s / peer_per_s, ours_per_s, peer_per_s, "/s", remark);
}

void Results::Add(std::string_view row, double ratio, double ours, double peer, const char* unit,
                  std::string_view remark) {
  if (!Wants(row)) return;
  ratios_.emplace_back(row, ratio);
  absl::PrintF("%-31s %6.2f   ours %9.1f %s   peer %9.1f %s   %s\n", row, ratio, ours, unit, peer,
               unit, remark);
  std::fflush(stdout);
}

std::optional<double> Results::Ratio(std::string_view row) const {
  for (const auto& [name, ratio] : ratios_) {
    if (name == row) return ratio;
  }
  return std::nullopt;
}

std::string Results::AsJson() const {
  const auto format = [](std::string* out, const auto& row) {
    absl::StrAppendFormat(out, "  \"%s\": %.4g", row.first, row.second);
  };
  return "{\n" + absl::StrJoin(ratios_, ",\n", format) + "\n}\n";
}

}  // namespace gridfill
