// How many calls to keep in flight.
#pragma once

#include <algorithm>

#include "absl/time/time.h"

namespace gridfill {

// A call's timeout also runs while it queues behind the others, so a slow server must get few at
// once. A fast one needs many to fill its batches: quick replies double the window each round trip.
class CallWindow {
 public:
  CallWindow(int most, absl::Duration timeout)
      : most_(most), timeout_(timeout), size_(std::min(most, 4)) {}

  int size() const { return size_; }

  void OnReply(absl::Duration latency) {
    // The window may have doubled since this call was sent, and the latency will follow it.
    if (latency < timeout_ / 4) size_ = std::min(size_ + 1, most_);
    if (latency > timeout_ / 2) size_ = std::max(size_ - 1, 1);
  }

 private:
  const int most_;
  const absl::Duration timeout_;
  int size_;
};

}  // namespace gridfill
