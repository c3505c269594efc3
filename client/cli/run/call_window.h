// How many files, and how many bytes of them, a run keeps in flight.
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace gridfill {

// A call's timeout also runs while it queues behind the others, so a slow server must get few at
// once. A fast one needs many to fill its batches: quick replies double the window each round trip.
// Bytes have a limit of their own, because quick replies to icons say nothing about photos.
// Thread-safe.
class CallWindow {
 public:
  CallWindow(int most_files, absl::Duration timeout)
      : most_files_(most_files), timeout_(timeout), file_limit_(std::min(most_files, 4)) {}

  // Waits for room. An empty window has room for a file of any size.
  void Enter(int64_t bytes) {
    const auto has_room = [&] {
      return files_ == 0 || (files_ < file_limit_ && bytes_ + bytes <= byte_limit_);
    };
    const absl::MutexLock lock(mutex_, absl::Condition(&has_room));
    ++files_;
    bytes_ += bytes;
  }

  void Leave(int64_t bytes) {
    const absl::MutexLock lock(mutex_);
    --files_;
    bytes_ -= bytes;
  }

  void WaitUntilEmpty() {
    const auto is_empty = [&] { return files_ == 0; };
    const absl::MutexLock lock(mutex_, absl::Condition(&is_empty));
  }

  // Call it before the file leaves.
  void OnReply(int64_t bytes, absl::Duration latency) {
    const absl::MutexLock lock(mutex_);
    // The window may have doubled since this call was sent, and the latency will follow it.
    if (latency < timeout_ / 4) {
      file_limit_ = std::min(file_limit_ + 1, most_files_);
      if (2 * bytes_ > byte_limit_) byte_limit_ = std::min(byte_limit_ + bytes, kMostBytes);
    } else if (latency > timeout_ / 2) {
      file_limit_ = std::max(std::min(file_limit_, files_) - 1, 1);
      byte_limit_ = std::max(byte_limit_ - bytes, kLeastBytes);
    }
  }

 private:
  static constexpr int64_t kLeastBytes = int64_t{8} << 20;
  static constexpr int64_t kMostBytes = int64_t{512} << 20;

  const int most_files_;
  const absl::Duration timeout_;
  absl::Mutex mutex_;
  int file_limit_;
  int64_t byte_limit_ = kLeastBytes;
  int files_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace gridfill
