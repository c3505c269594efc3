// Splits a request's time in the server into stages. The proto's LaunchMetrics describes each.
#pragma once

#include <array>
#include <chrono>
#include <numeric>
#include <utility>

#include "server/base/clock.h"

namespace gridfill {

// At any moment one stage is running, so their times add up to the total.
class StageClock {
 public:
  enum Name { kReadWait, kRead, kPlan, kAdmitWait, kQueue, kDecode, kCompute, kEncode, kCount };
  // As in the `stage` label. With "_us", each is a field of LaunchMetrics.
  static constexpr std::array<const char*, kCount> kNames = {
      "read_wait", "read", "plan", "admit_wait", "queue", "decode", "compute", "encode"};

  // Ends the running stage.
  void Enter(Name stage) {
    const Clock::time_point now = Clock::now();
    times_us_[std::exchange(running_, stage)] +=
        std::chrono::duration<double, std::micro>(now - std::exchange(since_, now)).count();
  }

  // For a part of one stage that turns out to belong to another.
  void Move(double time_us, Name from, Name to) {
    times_us_[from] -= time_us;
    times_us_[to] += time_us;
  }
  void Forget(Name stage) { times_us_[stage] = 0; }

  // These count up to the last Enter.
  double time_us(int stage) const { return times_us_[stage]; }
  double total_us() const { return std::accumulate(times_us_.begin(), times_us_.end(), 0.0); }

 private:
  std::array<double, kCount> times_us_ = {};
  Name running_ = kReadWait;
  Clock::time_point since_ = Clock::now();
};

}  // namespace gridfill
