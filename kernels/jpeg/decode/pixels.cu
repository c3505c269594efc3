#include <cstddef>

#include "kernels/jpeg/decode/blocks.cuh"
#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/decode/to_rgb.h"

namespace gridfill {
namespace {

constexpr int kCarryThreads = 192;

template <int kThreads>
__global__ void __launch_bounds__(kThreads) Blocks(Grid grid) {
  __shared__ IndexTables tables;
  const auto block = ThisBlock<BlocksParams<JpegIndex>>(grid);
  const JpegIndex& index = block.params.index;
  CopyTogether(&tables, index.tables, offsetof(IndexTables, listed));
  __syncthreads();
  DecodeTile<kThreads>(grid, block, BaselineBlocks{index, tables.lookup}, tables.scaling);
}

__global__ void __launch_bounds__(kCarryThreads) Carry(Grid grid) {
  __shared__ SymbolLookup lookup;
  const auto block = ThisBlock<CarryParams<JpegIndex>>(grid);
  CopyTogether(&lookup, &block.params.index.tables->lookup, sizeof lookup);
  __syncthreads();
  CarryTile<kCarryThreads>(grid, block, BaselineBlocks{block.params.index, lookup});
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
          .phase = Variant::kDecode};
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
