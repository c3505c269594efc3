#include <cstddef>

#include "kernels/jpeg/decode/blocks.h"
#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/decode/to_rgb.h"
#include "kernels/jpeg/threads.cuh"

namespace gridfill {
namespace {

constexpr int kCarryThreads = 192;

// A warp takes the same place of neighbouring units, as luma blocks have many more codes than
// chroma blocks.
template <int kThreads>
__global__ void __launch_bounds__(kThreads) Blocks(Grid grid) {
  __shared__ IndexTables tables;
  __shared__ BlockBuffer buffers[kThreads];
  const auto block = ThisBlock<BlocksParams>(grid);
  const BlocksParams& p = block.params;
  CopyTogether(&tables, p.index.tables, offsetof(IndexTables, listed));
  __syncthreads();
  const int units = block.tile.height;
  for (int task = threadIdx.x; task < units * p.index.frame.unit_blocks(); task += kThreads) {
    const int unit = RowOf(block) + task % units;
    const Point at = {p.units.x + unit % p.units.width, p.units.y + unit / p.units.width};
    Report(grid, !DecodeBlock(p.index, tables, at, task / units, buffers[threadIdx.x], p.planes));
  }
}

__global__ void __launch_bounds__(kCarryThreads) Carry(Grid grid) {
  __shared__ SymbolLookup lookup;
  __shared__ BlockBuffer buffers[kCarryThreads];
  const auto block = ThisBlock<CarryParams>(grid);
  const CarryParams& p = block.params;
  CopyTogether(&lookup, &p.index.tables->lookup, sizeof lookup);
  __syncthreads();
  for (int i = threadIdx.x; i < block.tile.height; i += kCarryThreads) {
    const int number = RowOf(block) + i;
    if (p.marked[number / p.index.frame.unit_blocks()]) continue;
    Report(grid, !CarryBlock(p.index, lookup, number, buffers[threadIdx.x], p.output));
  }
}

__global__ void ToRgb(Grid grid) {
  const auto block = ThisBlock<ToRgbParams>(grid);
  const ToRgbParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) {
    PlanesToRgb(p.frame, p.planes, {16 * (p.origin.x + x), p.origin.y + y}, p.output);
  });
}

template <int kThreads>
Variant BlocksVariant() {
  return {.name = "jpeg_blocks_" + ShapeName({kThreads, 1}),
          .kernel = Blocks<kThreads>,
          .block = {kThreads, 1},
          .tile = {1, kThreads},
          .min_tile_height = 32,
          .stage = Variant::kDecode};
}

}  // namespace

std::span<const Variant> BlocksVariants() {
  static const auto* const variants =
      new std::vector{BlocksVariant<192>(), BlocksVariant<128>(), BlocksVariant<96>()};
  return *variants;
}

const Variant& CarryVariant() {
  static const auto variants = BlockShapeVariants("jpeg_carry", Carry, {1, 4 * kCarryThreads},
                                                  {{kCarryThreads, 1}}, Variant::kDecode);
  return variants.front();
}

std::span<const Variant> ToRgbVariants() {
  static const auto variants = BlockShapeVariants("jpeg_to_rgb", ToRgb, {32, 32},
                                                  {{32, 4}, {32, 8}, {8, 16}}, Variant::kDecode);
  return variants;
}

}  // namespace gridfill
