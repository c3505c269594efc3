#include "kernels/grid/block.cuh"
#include "kernels/sharpen/sharpen.h"

namespace gridfill {
namespace {

__global__ void Sharpen(Grid grid) {
  const auto block = ThisBlock<SharpenParams>(grid);
  const SharpenParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) {
    p.output.sample_bytes == 1 ? SharpenChunk<uint8_t>(p, p.origin.x + x, p.origin.y + y)
                               : SharpenChunk<uint16_t>(p, p.origin.x + x, p.origin.y + y);
  });
}

}  // namespace

std::span<const Variant> SharpenVariants() {
  static const auto variants =
      BlockShapeVariants("sharpen", Sharpen, {128, 16}, {{128, 1}, {128, 2}, {8, 16}, {32, 8}});
  return variants;
}

}  // namespace gridfill
