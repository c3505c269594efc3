#include "kernels/grid/block.cuh"
#include "kernels/srgb/srgb.h"

namespace gridfill {
namespace {

__global__ void Srgb(Grid grid) {
  const auto block = ThisBlock<SrgbParams>(grid);
  const SrgbParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) { ToSrgb(p, p.origin.x + x, p.origin.y + y); });
}

}  // namespace

const Variant& SrgbVariant() {
  static const auto variants = BlockShapeVariants("srgb", Srgb, {64, 32}, {{32, 8}});
  return variants.front();
}

}  // namespace gridfill
