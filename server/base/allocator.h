// How much freed memory tcmalloc keeps for reuse. With another allocator, all this does nothing.
#pragma once

#include <cstdint>

#include "server/base/clock.h"

namespace gridfill {

// A call's memory is taken on one thread and freed on another. With tcmalloc's default caches, the
// threads of a large host spend much of their time handing it over through a shared list.
void SizeThreadCaches(int cores);

// Gives the system what has lain unused for a while. For one thread.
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
