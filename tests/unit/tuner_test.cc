#include "server/tuning/tuner.h"

#include <deque>
#include <map>
#include <set>

#include "tests/support/status_matchers.h"

namespace gridfill {
namespace {

using Script = std::map<std::string, std::deque<double>, std::less<>>;

// A variant with no times gives wrong output.
class ScriptedTrial : public Trial {
 public:
  explicit ScriptedTrial(Script script) : script_(std::move(script)) {}

  absl::Status Verify(std::string_view variant) override {
    verified_.emplace(variant);
    return script_.find(variant)->second.empty() ? absl::InternalError("wrong") : absl::OkStatus();
  }
  absl::StatusOr<double> TimeUs(std::string_view variant) override {
    EXPECT_TRUE(verified_.contains(variant));
    std::deque<double>& times = script_.find(variant)->second;
    if (times.empty()) return absl::InternalError("timed too often");
    const double time_us = times.front();
    times.pop_front();
    return time_us;
  }

 private:
  Script script_;
  std::set<std::string, std::less<>> verified_;
};

Workload Scripted(const std::string& name, const Script& script) {
  Workload workload = {
      "blur", name, {}, [script] { return std::make_unique<ScriptedTrial>(script); }};
  for (const auto& [variant, times] : script) workload.candidates.push_back(variant);
  return workload;
}

TEST(Tune, ChoosesByMedianAndGivesUpOnTheHopeless) {
  const Workload workloads[] = {Scripted("none can launch", {}),
                                Scripted("small", {{"lucky once", {800, 1200, 1200}},
                                                   {"slow", {9000, 9500}},
                                                   {"steady", {4000, 1000, 1000}}})};
  ASSERT_OK_AND_ASSIGN(const TuningTable table, Tune(workloads, 3));
  EXPECT_EQ(table.Find("blur", "none can launch"), nullptr);
  EXPECT_EQ(table.Find("blur", "small")->chosen, "steady");
  EXPECT_EQ(table.Find("blur", "small")->candidates[0].time_us, 1200);
  EXPECT_TRUE(table.Lists("slow"));
  EXPECT_FALSE(table.Lists("unknown"));
}

TEST(Tune, ShortTrialsAreRunMoreOften) {
  const Workload workloads[] = {Scripted("short", {{"quick at first", {100, 100, 150, 150, 150}},
                                                   {"steady", {120, 120, 120, 120, 120}}})};
  EXPECT_EQ(Tune(workloads, 3).value().rows[0].chosen, "steady");
}

TEST(Tune, AWrongOutputIsAnErrorThatNamesTheVariant) {
  const Workload workloads[] = {Scripted("small", {{"good", {1}}, {"broken", {}}})};
  EXPECT_THAT(Tune(workloads, 1).status().message(), testing::HasSubstr("variant broken"));
}

}  // namespace
}  // namespace gridfill
