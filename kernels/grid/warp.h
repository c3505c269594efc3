// Code for one warp that also runs on the host, where it can be tested without a card.
//
// Work that differs between lanes goes inside EachLane. All else is uniform: every lane does the
// same on the GPU, and the host does it once. Within one EachLane, no lane may read what another
// writes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"

namespace gridfill {

inline constexpr int kLanes = 32;
inline constexpr uint32_t kAllLanes = ~0U;

// A value for each lane. A lane may use only its own.
template <typename Value>
struct Lanes {
#ifdef __CUDA_ARCH__
  GRIDFILL_HD Value& operator[](int) { return value; }
  GRIDFILL_HD const Value& operator[](int) const { return value; }
  Value value;
#else
  GRIDFILL_HD Value& operator[](int lane) { return values[lane]; }
  GRIDFILL_HD const Value& operator[](int lane) const { return values[lane]; }
  Value values[kLanes];
#endif
};

#ifdef __CUDA_ARCH__
// The compiler is not told that this never changes. It would compute every address that depends on
// it ahead of all loops, and then run out of registers.
__device__ __forceinline__ int ThisLane() {
  int lane = threadIdx.x;
  asm volatile("" : "+r"(lane));
  return lane & (kLanes - 1);
}
#endif

// Calls `work(lane)`. The lanes see all that the warp wrote before, and it sees what they write.
template <typename Work>
GRIDFILL_HD void EachLane(Work work) {
#ifdef __CUDA_ARCH__
  __syncwarp();
  work(ThisLane());
  __syncwarp();
#else
  for (int lane = 0; lane < kLanes; ++lane) work(lane);
#endif
}

template <typename Work>
GRIDFILL_HD void OneLane(Work work) {
  EachLane([&](int lane) {
    if (lane == 0) work();
  });
}

// Calls `work(i)` for each i below `count`, spread over the lanes.
template <typename Work>
GRIDFILL_HD void Spread(int count, Work work) {
  EachLane([&](int lane) {
    for (int i = lane; i < count; i += kLanes) work(i);
  });
}

// The values of `of(lane)`.
template <typename Of>
GRIDFILL_HD auto ByLane(Of of) {
  Lanes<decltype(of(0))> values;
  EachLane([&](int lane) { values[lane] = of(lane); });
  return values;
}

// A bit for each lane for which `holds(lane)`.
template <typename Holds>
GRIDFILL_HD uint32_t LanesWhere(Holds holds) {
#ifdef __CUDA_ARCH__
  return __ballot_sync(kAllLanes, holds(ThisLane()));
#else
  uint32_t bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= (holds(lane) ? 1U : 0U) << lane;
  return bits;
#endif
}

// Gives each lane the value of the lane `from(lane)`.
template <typename Value, typename From>
GRIDFILL_HD Lanes<Value> Shuffled(const Lanes<Value>& values, From from) {
#ifdef __CUDA_ARCH__
  return {__shfl_sync(kAllLanes, values.value, from(ThisLane()))};
#else
  return ByLane([&](int lane) { return values[from(lane) & (kLanes - 1)]; });
#endif
}

template <typename Value>
GRIDFILL_HD Value OfLane(const Lanes<Value>& values, int lane) {
#ifdef __CUDA_ARCH__
  return __shfl_sync(kAllLanes, values.value, lane);
#else
  return values[lane];
#endif
}

// Gives each lane the combination of its group of `size` neighbouring lanes, a power of two.
template <typename Value, typename Combine>
GRIDFILL_HD Lanes<Value> CombineGroups(int size, Lanes<Value> values, Combine combine) {
#ifdef __CUDA_ARCH__
  GRIDFILL_UNROLL
  for (int apart = 1; apart < kLanes; apart *= 2) {
    if (apart < size)
      values.value = combine(values.value, __shfl_xor_sync(kAllLanes, values.value, apart));
  }
#else
  for (Value* group = values.values; group != values.values + kLanes; group += size) {
    for (int i = 1; i < size; ++i) group[0] = combine(group[0], group[i]);
    for (int i = 1; i < size; ++i) group[i] = group[0];
  }
#endif
  return values;
}

template <typename Value>
GRIDFILL_HD Lanes<Value> GroupSums(int size, const Lanes<Value>& values) {
  return CombineGroups(size, values, [](Value a, Value b) { return a + b; });
}

template <typename Value>
GRIDFILL_HD Lanes<Value> GroupMinima(int size, const Lanes<Value>& values) {
  return CombineGroups(size, values, [](Value a, Value b) { return a < b ? a : b; });
}

template <typename Value>
GRIDFILL_HD Lanes<Value> GroupMaxima(int size, const Lanes<Value>& values) {
  return CombineGroups(size, values, [](Value a, Value b) { return a > b ? a : b; });
}

template <typename Of>
GRIDFILL_HD int WarpSum(Of of) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, int{ByLane(of).value});
#else
  return OfLane(GroupSums(kLanes, ByLane(of)), 0);
#endif
}

template <typename Of>
GRIDFILL_HD int WarpMinimum(Of of) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, int{ByLane(of).value});
#else
  return OfLane(GroupMinima(kLanes, ByLane(of)), 0);
#endif
}

// Lays the lanes' `sizes` end to end from `end`, which it moves on. Returns where each starts.
template <typename Size, typename Place>
GRIDFILL_HD Lanes<Place> PlaceInTurn(const Lanes<Size>& sizes, Place& end) {
  Lanes<Place> starts;
#ifdef __CUDA_ARCH__
  Size sum = sizes.value;
  GRIDFILL_UNROLL
  for (int apart = 1; apart < kLanes; apart *= 2) {
    const Size earlier = __shfl_up_sync(kAllLanes, sum, apart);
    if (threadIdx.x % kLanes >= apart) sum += earlier;
  }
  starts.value = end + sum - sizes.value;
  end += __shfl_sync(kAllLanes, sum, kLanes - 1);
#else
  for (int lane = 0; lane < kLanes; end += sizes[lane++]) starts[lane] = end;
#endif
  return starts;
}

// These return the old value. The host runs one warp at a time, so it needs no atomics.
GRIDFILL_HD uint32_t AtomicAdd(uint32_t& to, uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&to, value);
#else
  return (to += value) - value;
#endif
}

GRIDFILL_HD void AtomicOr(uint32_t& to, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&to, bits);
#else
  to |= bits;
#endif
}

GRIDFILL_HD void AtomicMax(int& to, int value) {
#ifdef __CUDA_ARCH__
  atomicMax(&to, value);
#else
  to = std::max(to, value);
#endif
}

// Thread `thread` of `threads` does its share of a copy.
template <typename Value>
GRIDFILL_HD void CopyShare(const Value& from, Value& to, int thread, int threads) {
  static_assert(alignof(Value) >= 16);
  for (int at = 16 * thread; at < static_cast<int>(sizeof to); at += 16 * threads)
    Bytes<16>::At(reinterpret_cast<const uint8_t*>(&from) + at)
        .StoreAt(reinterpret_cast<uint8_t*>(&to) + at);
}

// What a step of warps has unless it says otherwise. A step also has:
//   kName, and Params with an `origin`
//   static int Warps(const Params&)
//   static GRIDFILL_HD void Run(const Params&, int warp, Common&, Own&)
struct WarpStep {
  struct Common {};  // shared memory of a thread block's warps
  struct Own {};     // shared memory of one warp
  // Every thread of a block calls these, before and after its warps run.
  GRIDFILL_HD static void Open(const auto& /*params*/, auto& /*common*/, int /*thread*/,
                               int /*threads*/) {}
  GRIDFILL_HD static void Close(const auto& /*params*/, auto& /*common*/, int /*thread*/,
                                int /*threads*/) {}
  // Bits for the work item's report.
  GRIDFILL_HD static uint64_t Outcome(const auto& /*params*/) { return 0; }
  // How many of its warps an SM should hold, which bounds their registers.
  static constexpr int kWarpsPerSm = 1;
};

// Runs a step's warps in order. Its shared memory starts as junk, as on the GPU.
template <typename Step>
uint64_t RunOnHost(const typename Step::Params& params) {
  struct {
    typename Step::Common common;
    typename Step::Own own;
  } shared;
  std::fill_n(reinterpret_cast<uint8_t*>(&shared), sizeof shared, 0xA5);
  Step::Open(params, shared.common, 0, 1);
  for (int warp = 0; warp < Step::Warps(params); ++warp)
    Step::Run(params, warp, shared.common, shared.own);
  Step::Close(params, shared.common, 0, 1);
  return Step::Outcome(params);
}

}  // namespace gridfill
