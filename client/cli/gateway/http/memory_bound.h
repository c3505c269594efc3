// The one bound on what the gateway holds for its callers: bodies, fetched files and replies.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

namespace gridfill {

// Thread-safe. It outlives its charges.
class MemoryBound {
 public:
  // A request's first bytes are free, so that health checks and refusals work when all is taken.
  static constexpr int64_t kFreeBytes = 16 << 10;

  // One request's part. It gives all back when it is destroyed.
  class Charge {
   public:
    explicit Charge(MemoryBound& bound) : bound_(bound) {}
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { Clear(); }

    // False, with nothing taken, if there is no room.
    bool Add(int64_t more_bytes) {
      const int64_t taken_bytes = Counted(bytes_ + more_bytes) - Counted(bytes_);
      const int64_t held_bytes = bound_.held_bytes_ += taken_bytes;
      if (held_bytes > bound_.capacity_bytes_ && taken_bytes > 0) {
        bound_.held_bytes_ -= taken_bytes;
        return false;
      }
      bytes_ += more_bytes;
      return true;
    }
    void Clear() { Add(-bytes_); }

   private:
    static int64_t Counted(int64_t bytes) { return std::max<int64_t>(bytes - kFreeBytes, 0); }

    MemoryBound& bound_;
    int64_t bytes_ = 0;
  };

  explicit MemoryBound(int64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  static absl::Status Full() {
    return absl::ResourceExhaustedError("the gateway is busy: its --max-memory-mib is in use");
  }
  int64_t held_bytes() const { return held_bytes_; }
  bool HasRoomFor(int64_t bytes) const {
    return bytes - kFreeBytes <= std::max<int64_t>(capacity_bytes_ - held_bytes_, 0);
  }

 private:
  const int64_t capacity_bytes_;
  std::atomic<int64_t> held_bytes_ = 0;
};

}  // namespace gridfill
