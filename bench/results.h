// Which rows a benchmark run is to measure, and what it found.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gridfill {

class Results {
 public:
  // A row is wanted if its name holds any of `parts`, or if there are none and it is no "extra_"
  // one.
  explicit Results(std::vector<std::string> parts) : parts_(std::move(parts)) {}

  bool Wants(std::string_view row) const;
  bool WantsAny(std::initializer_list<std::string_view> rows) const;

  // Each prints the row, with a ratio that is higher when ours is better.
  void AddTimes(std::string_view row, double ours_us, double peer_us, std::string_view remark = "");
  void AddRates(std::string_view row, double ours_per_s, double peer_per_s,
                std::string_view remark = "");

  bool empty() const { return ratios_.empty(); }
  // Nothing if the row was not measured.
  std::optional<double> Ratio(std::string_view row) const;
  // One object, from names to ratios.
  std::string AsJson() const;

 private:
  void Add(std::string_view row, double ratio, double ours, double peer, const char* unit,
           std::string_view remark);

  const std::vector<std::string> parts_;
  std::vector<std::pair<std::string, double>> ratios_;
};

}  // namespace gridfill
