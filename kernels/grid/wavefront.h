// For a picture whose blocks each need those to their left and above. A warp takes a row, and
// follows a little behind the warp of the row above.
//
// Rows are handed out by ticket, so a warp waits only for one that is already running. That holds
// in whatever order the card starts its thread blocks, and however the rows are cut into launches.
#pragma once

#include <cstdint>

#include "kernels/grid/variant.h"
#include "kernels/grid/warp.h"

namespace gridfill {

// `ticket` starts at 0.
GRIDFILL_HD int TakeRow(uint32_t& ticket) {
  return static_cast<int>(
      OfLane(ByLane([&](int lane) { return lane == 0 ? AtomicAdd(ticket, 1) : 0; }), 0));
}

// A word that one row hands to the next. It travels in one store with its tag, so it needs no
// fence. It starts as 0, which is no tag.
class Handover {
 public:
  GRIDFILL_HD void Give(uint32_t tag, uint32_t word) { both_ = uint64_t{tag} << 32 | word; }

  GRIDFILL_HD uint32_t Await(uint32_t tag) const {
    uint64_t both = both_;
#ifdef __CUDA_ARCH__
    for (; both >> 32 != tag; both = both_) __nanosleep(256);
#else
    if (both >> 32 != tag) __builtin_trap();  // the host runs the rows in order
#endif
    return static_cast<uint32_t>(both);
  }

  // A whole warp calls these, to hand over all that it has written.
  GRIDFILL_HD void Release() {
    EachLane([](int) { Fence(); });
    OneLane([&] { Give(1, 0); });
  }
  GRIDFILL_HD void Acquire() const {
    EachLane([&](int) {
      Await(1);
      Fence();
    });
  }

 private:
  GRIDFILL_HD static void Fence() {
#ifdef __CUDA_ARCH__
    __threadfence();
#endif
  }

  volatile uint64_t both_;
};

// Work items for `rows` warps. The items of all pictures in a launch start from the top together,
// so that few warps hold a place on an SM while they wait for their turn.
template <typename Params>
Round WavefrontRound(const Variant& variant, const Params& params, int rows, double row_ns,
                     bool runs_long) {
  constexpr int kRowsPerItem = 8;
  Round round;
  for (int left = rows; left > 0; left -= kRowsPerItem) {
    WorkItem& item = round.emplace_back(variant, Extent{1, std::min(left, kRowsPerItem)}, params);
    item.depth = left;
    item.cost_ns = static_cast<int64_t>(row_ns * item.entry.extent.height);
    item.runs_long = runs_long;
  }
  return round;
}

}  // namespace gridfill
