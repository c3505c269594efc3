// Hands out parts of one block of memory, for kinds of memory that are slow to allocate.
#pragma once

#include <cstdint>
#include <map>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace gridfill {

// Thread-safe. It never touches the memory, which may be a device's.
class Arena {
 public:
  // Parts lie at multiples of this from the base.
  static constexpr int64_t kAlignmentBytes = 512;

  Arena(uint8_t* base, int64_t size_bytes) : free_{{base, size_bytes}} {}

  // The lowest part that fits, or null if none does. `size_bytes` is above 0.
  uint8_t* Take(int64_t size_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  // `size_bytes` is what the part was taken with.
  void GiveBack(uint8_t* part, int64_t size_bytes) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::Mutex mutex_;
  std::map<uint8_t*, int64_t> free_ ABSL_GUARDED_BY(mutex_);  // with their sizes; no two touch
};

}  // namespace gridfill
