// tcmalloc keeps freed memory for reuse. This gives the system what has lain unused for a while.
#pragma once

#include <cstdint>

#include "server/base/clock.h"

namespace gridfill {

// For one thread. It does nothing in a program with another allocator.
class SpareMemory {
 public:
  // Call it many times a second.
  void Review(Clock::time_point now);

 private:
  Clock::time_point period_ends_;
  int64_t least_free_bytes_ = 0;  // in this period
  int64_t unused_bytes_ = 0;      // of the last period, and not yet given back
};

}  // namespace gridfill
