#include "kernels/fill/fill.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

__global__ void Fill(Grid grid) {
  const auto block = ThisBlock<FillParams>(grid);
  const FillParams& p = block.params;
  WithPixelType(p.output, [&](auto type) {
    using Type = decltype(type);
    ForEachPoint(block.tile, [&](int x, int y) {
      auto* pixel =
          p.output.Row<typename Type::Sample>(p.origin.y + y) + (p.origin.x + x) * Type::kChannels;
#pragma unroll
      for (int c = 0; c < Type::kChannels; ++c) pixel[c] = p.samples[c];
    });
  });
}

}  // namespace

std::span<const Variant> FillVariants() {
  static const auto variants = BlockShapeVariants("fill", Fill, {64, 32}, {{32, 4}, {64, 4}});
  return variants;
}

}  // namespace gridfill
