#include "server/base/allocator.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "gperftools/malloc_extension_c.h"
#include "server/base/bytes.h"

#pragma weak MallocExtension_GetNumericProperty
#pragma weak MallocExtension_ReleaseToSystem
#pragma weak MallocExtension_SetNumericProperty

namespace gridfill {

void SizeThreadCaches(int cores) {
  if (MallocExtension_SetNumericProperty == nullptr) return;
  MallocExtension_SetNumericProperty("tcmalloc.max_total_thread_cache_bytes", 16 * kMiB * cores);
}

void SpareMemory::Review(Clock::time_point now) {
  constexpr auto kPeriod = std::chrono::seconds(3);
  // Other threads may have to wait for the allocator meanwhile.
  constexpr int64_t kMostAtOnceBytes = 64 * kMiB;
  if (MallocExtension_GetNumericProperty == nullptr) return;
  size_t free_bytes = 0;
  MallocExtension_GetNumericProperty("tcmalloc.pageheap_free_bytes", &free_bytes);
  least_free_bytes_ = std::min<int64_t>(least_free_bytes_, free_bytes);
  if (now >= period_ends_) {
    period_ends_ = now + kPeriod;
    unused_bytes_ = std::exchange(least_free_bytes_, free_bytes);
  }
  const int64_t given_bytes = std::min(unused_bytes_, kMostAtOnceBytes);
  if (given_bytes == 0) return;
  MallocExtension_ReleaseToSystem(given_bytes);
  unused_bytes_ -= given_bytes;
}

}  // namespace gridfill
