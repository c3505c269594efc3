#include "kernels/grid/block.cuh"
#include "kernels/paint/paint.h"

namespace gridfill {
namespace {

__global__ void Paint(Grid grid) {
  const auto block = ThisBlock<PaintParams>(grid);
  const PaintParams& p = block.params;
  WithPixelType(p.output, [&](auto type) {
    ForEachPoint(block.tile, [&](int x, int y) {
      PaintPixel<decltype(type)>(p, p.origin.x + x, p.origin.y + y);
    });
  });
}

}  // namespace

std::span<const Variant> PaintVariants() {
  static const auto variants =
      BlockShapeVariants("paint", Paint, {64, 16}, {{32, 4}, {64, 2}, {64, 4}});
  return variants;
}

}  // namespace gridfill
