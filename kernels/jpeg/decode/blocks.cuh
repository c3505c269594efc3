// What a thread block does with its tile of a picture's blocks, from any source (see blocks.h).
#pragma once

#include "kernels/grid/rows.cuh"
#include "kernels/jpeg/decode/blocks.h"
#include "kernels/jpeg/decode/pixels.h"

namespace gridfill {

// A warp takes the same place of neighbouring units, as luma blocks have many more codes than
// chroma blocks.
template <int kThreads, typename Index, typename Source>
__device__ __forceinline__ void DecodeTile(const Grid& grid,
                                           const Block<BlocksParams<Index>>& block,
                                           const Source& source, const BlockScaling& scaling) {
  __shared__ BlockBuffer buffers[kThreads];
  const BlocksParams<Index>& p = block.params;
  const int units = block.tile.height;
  for (int task = threadIdx.x; task < units * p.index.frame.unit_blocks(); task += kThreads) {
    const int unit = RowOf(block) + task % units;
    const Point at = {p.units.x + unit % p.units.width, p.units.y + unit / p.units.width};
    Report(grid, !DecodeBlock(source, scaling, at, task / units, buffers[threadIdx.x], p.planes));
  }
}

template <int kThreads, typename Index, typename Source>
__device__ __forceinline__ void CarryTile(const Grid& grid, const Block<CarryParams<Index>>& block,
                                          const Source& source) {
  __shared__ BlockBuffer buffers[kThreads];
  const CarryParams<Index>& p = block.params;
  for (int i = threadIdx.x; i < block.tile.height; i += kThreads) {
    const int number = RowOf(block) + i;
    if (p.marked[number / p.index.frame.unit_blocks()]) continue;
    Report(grid, !CarryBlock(source, number, buffers[threadIdx.x], p.output));
  }
}

}  // namespace gridfill
