// Sums over the threads of a block.
#pragma once

#include <cub/block/block_scan.cuh>

namespace gridfill {

template <typename Value>
struct Sums {
  Value before;  // of the threads before this one
  Value total;
};

// All kThreads threads of a block call this. Value's + is associative, and Value() is its zero.
template <int kThreads, typename Value>
__device__ __forceinline__ Sums<Value> SumOverThreads(Value own) {
  using Scan = cub::BlockScan<Value, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Sums<Value> sums;
  Scan(storage).ExclusiveScan(
      own, sums.before, Value(), [](const Value& a, const Value& b) { return a + b; }, sums.total);
  __syncthreads();
  return sums;
}

// The sum of `of(i)` for i below `count`, in no fixed order.
template <int kThreads, typename Of>
__device__ __forceinline__ auto SumOf(int count, Of of) {
  decltype(of(0)) own = {};
  for (int i = threadIdx.x; i < count; i += kThreads) own = own + of(i);
  return SumOverThreads<kThreads>(own).total;
}

}  // namespace gridfill
