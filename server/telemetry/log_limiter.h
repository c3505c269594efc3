// Lets a burst of log lines through whole, and thins a flood.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/clock.h"

namespace gridfill {

class LogLimiter {
 public:
  static constexpr int kLinesPerSecond = 20;

  // If a line may be logged now, how many were refused since the last one.
  std::optional<int64_t> Allow(Clock::time_point now) ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::MutexLock lock(mutex_);
    if (now >= second_ends_) {
      second_ends_ = now + std::chrono::seconds(1);
      lines_ = 0;
    }
    if (++lines_ <= kLinesPerSecond) return std::exchange(refused_, 0);
    ++refused_;
    return std::nullopt;
  }

 private:
  absl::Mutex mutex_;
  Clock::time_point second_ends_ ABSL_GUARDED_BY(mutex_);
  int64_t lines_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t refused_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gridfill
