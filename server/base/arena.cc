#include "server/base/arena.h"

#include <algorithm>
#include <iterator>

#include "kernels/grid/grid.h"

namespace gridfill {

uint8_t* Arena::Take(int64_t size_bytes) {
  size_bytes = RoundUp(size_bytes, kAlignmentBytes);
  absl::MutexLock lock(mutex_);
  const auto range =
      std::ranges::find_if(free_, [&](const auto& free) { return free.second >= size_bytes; });
  if (range == free_.end()) return nullptr;
  const auto [part, free_bytes] = *range;
  const auto next = free_.erase(range);
  if (free_bytes > size_bytes) free_.emplace_hint(next, part + size_bytes, free_bytes - size_bytes);
  return part;
}

void Arena::GiveBack(uint8_t* part, int64_t size_bytes) {
  absl::MutexLock lock(mutex_);
  const auto join_next = [this](auto range) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto next = std::next(range);
    if (next == free_.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    free_.erase(next);
  };
  const auto range = free_.emplace(part, RoundUp(size_bytes, kAlignmentBytes)).first;
  join_next(range);
  if (range != free_.begin()) join_next(std::prev(range));
}

}  // namespace gridfill
