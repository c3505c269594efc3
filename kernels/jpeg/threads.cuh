// What the threads of a block do together in several of the codec's kernels.
#pragma once

#include <cub/block/block_scan.cuh>

#include "kernels/grid/block.cuh"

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

// Both ends and the size are multiples of 16 bytes. The caller synchronises.
__device__ __forceinline__ void CopyTogether(void* to, const void* from, int size_bytes) {
  for (int i = threadIdx.x; i < size_bytes / 16; i += blockDim.x) {
    static_cast<uint4*>(to)[i] = __ldg(static_cast<const uint4*>(from) + i);
  }
}

// For a grid with one row of its extent in each tile: which row that is.
template <typename Params>
__device__ __forceinline__ int RowOf(const Block<Params>& block) {
  return block.params.origin.y + block.tile.y;
}

// A variant for such a grid. It is never freed.
inline const Variant& RowVariant(const char* name, void (*kernel)(Grid), int threads,
                                 Variant::Stage stage) {
  return BlockShapeVariants(name, kernel, {1, 1}, {{threads, 1}}, stage).front();
}

}  // namespace gridfill
