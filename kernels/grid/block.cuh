// How a block learns what to do.
#pragma once

#include "kernels/grid/grid.h"

namespace gridfill {

template <typename Params>
struct Block {
  Params params;
  const uint32_t* constants;
  Rect tile;  // within its entry's extent
};

// Sets the flag of the SM that the block runs on, among kMaxSmIds.
__device__ __forceinline__ void RecordSm(uint8_t* sm_seen) {
  if (threadIdx.x != 0 || threadIdx.y != 0) return;
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  sm_seen[sm % kMaxSmIds] = 1;
}

// `kTapers` is for variants with a last_tile_height. The others keep to the grid's height, which
// takes no register: without that, the FP32 product's registers fall into conflicting banks.
template <typename Params, bool kTapers = false>
__device__ __forceinline__ Block<Params> ThisBlock(const Grid& grid) {
  RecordSm(grid.sm_seen);
  const int index = FindEntry(grid.first_blocks, grid.entry_count, blockIdx.x);
  const Entry& entry = grid.entries[index];
  return {*reinterpret_cast<const Params*>(entry.params),
          grid.constants + entry.constants_offset_words,
          TileRect(entry.extent, kTapers ? Extent{grid.tile.width, entry.tile_height} : grid.tile,
                   blockIdx.x - grid.first_blocks[index])};
}

// Sets bits in the report of the block's work item.
__device__ __forceinline__ void Report(const Grid& grid, uint64_t bits) {
  if (bits == 0) return;
  atomicOr(grid.reports + FindEntry(grid.first_blocks, grid.entry_count, blockIdx.x), bits);
}

// Calls `visit(x, y)` once for each point of `tile`, spread over a block of any shape.
template <typename Visit>
__device__ __forceinline__ void ForEachPoint(Rect tile, Visit visit) {
  for (int y = threadIdx.y; y < tile.height; y += blockDim.y) {
    for (int x = threadIdx.x; x < tile.width; x += blockDim.x) visit(tile.x + x, tile.y + y);
  }
}

// For __launch_bounds__, which fails to compile if it asks for more threads than an SM holds. That
// is 1,024 on sm_75, and at least 1,536 on every later card.
__host__ __device__ constexpr int BlocksThatFit(int wanted_blocks, int block_threads) {
#if __CUDA_ARCH__ == 750
  const int most_blocks = 1024 / block_threads;
#else
  const int most_blocks = 1536 / block_threads;
#endif
  return wanted_blocks < most_blocks ? wanted_blocks : most_blocks;
}

}  // namespace gridfill
