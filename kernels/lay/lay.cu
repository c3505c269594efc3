#include "kernels/grid/block.cuh"
#include "kernels/lay/lay.h"

namespace gridfill {
namespace {

__global__ void Lay(Grid grid) {
  const auto block = ThisBlock<LayParams>(grid);
  const LayParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) { LayPixel(p, p.origin.x + x, p.origin.y + y); });
}

}  // namespace

const Variant& LayVariant() {
  static const auto variants = BlockShapeVariants("lay", Lay, {64, 32}, {{32, 8}});
  return variants.front();
}

}  // namespace gridfill
