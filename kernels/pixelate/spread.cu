#include "kernels/grid/block.cuh"
#include "kernels/pixelate/spread.h"

namespace gridfill {
namespace {

__global__ void Spread(Grid grid) {
  const auto block = ThisBlock<SpreadParams>(grid);
  const SpreadParams& p = block.params;
  WithPixelType(p.output, [&](auto type) {
    ForEachPoint(block.tile, [&](int x, int y) {
      SpreadPixel<decltype(type)>(p, p.origin.x + x, p.origin.y + y);
    });
  });
}

}  // namespace

std::span<const Variant> SpreadVariants() {
  static const auto variants = BlockShapeVariants("spread", Spread, {64, 32}, {{32, 4}, {64, 4}});
  return variants;
}

}  // namespace gridfill
