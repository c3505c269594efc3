// Decides when a read can do without a slot.
//
// A message's size is unknown until it has been read, so a read first claims room for the largest:
// a slot. That keeps a flood of fast senders from filling memory. A slow or idle sender is no
// flood, and would only keep its slot from others.
#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "server/base/clock.h"

namespace gridfill {

// What the read's connection has received.
struct InflowReading {
  int64_t received_bytes;  // since it opened
  int64_t unread_bytes;    // of messages that have not been read
};

// Watches one read, which may still wait for its slot. It has no clock of its own.
class ReadWatch {
 public:
  // A large message would have sent twice this without being asked.
  static constexpr int64_t kIdleBytes = 32 << 10;
  static constexpr auto kIdleAfter = std::chrono::milliseconds(40);
  static constexpr int64_t kSlowBytesPerS = 2'000'000;
  static constexpr auto kSlowAfter = std::chrono::milliseconds(90);

  explicit ReadWatch(Clock::time_point now) : asked_at_(now) {}

  void OnStarted(Clock::time_point now, int64_t received_bytes) {
    started_at_ = sampled_at_ = now;
    sampled_bytes_ = received_bytes;
  }

  // Call it several times a second. No read keeps a slot for more than `longest`.
  bool NeedsNoSlot(Clock::time_point now, InflowReading inflow, Clock::duration longest) {
    if (now - asked_at_ >= kIdleAfter && inflow.unread_bytes < kIdleBytes) return true;
    if (started_at_ > now || now - sampled_at_ < kSlowAfter) return false;
    const std::chrono::duration<double> span = now - std::exchange(sampled_at_, now);
    const int64_t bytes =
        inflow.received_bytes - std::exchange(sampled_bytes_, inflow.received_bytes);
    return bytes < kSlowBytesPerS * span.count() || now - started_at_ >= longest;
  }

 private:
  Clock::time_point asked_at_;
  Clock::time_point started_at_ = Clock::time_point::max();
  Clock::time_point sampled_at_;
  int64_t sampled_bytes_ = 0;
};

}  // namespace gridfill
