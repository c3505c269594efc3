// The kernels' side of rows.h.
#pragma once

#include "kernels/grid/block.cuh"
#include "kernels/grid/threads.cuh"
#include "kernels/grid/variant.h"

namespace gridfill {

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
                                 Variant::Phase phase) {
  return BlockShapeVariants(name, kernel, {1, 1}, {{threads, 1}}, phase).front();
}

}  // namespace gridfill
