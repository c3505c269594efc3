#include "kernels/grid/block.cuh"
#include "kernels/jpeg/encode/from_pixels.h"
#include "kernels/jpeg/encode/quantize.h"
#include "kernels/jpeg/encode/transform.h"

namespace gridfill {
namespace {

__global__ void ToPlanes(Grid grid) {
  const auto block = ThisBlock<ToPlanesParams>(grid);
  const ToPlanesParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) {
    PixelsToPlanes(p.input, p.blue_first, p.frame, 16 * (p.origin.x + x), p.origin.y + y, p.planes);
  });
}

__global__ void Transform(Grid grid) {
  const auto block = ThisBlock<TransformParams>(grid);
  const TransformParams& p = block.params;
  const auto& reciprocals = *reinterpret_cast<const Reciprocals*>(block.constants);
  for (int i = threadIdx.x; i < block.tile.height; i += blockDim.x) {
    const int number = p.origin.y + block.tile.y + i;
    if (p.marked != nullptr && !p.marked[number / p.frame.unit_blocks()]) continue;
    TransformBlock(p.frame, p.planes, reciprocals, number, p.output);
  }
}

}  // namespace

std::span<const Variant> ToPlanesVariants() {
  static const auto variants = BlockShapeVariants("jpeg_to_planes", ToPlanes, {32, 16},
                                                  {{32, 4}, {32, 8}, {8, 16}}, Variant::kEncode);
  return variants;
}

std::span<const Variant> TransformVariants() {
  static const auto variants = BlockShapeVariants("jpeg_transform", Transform, {1, 256},
                                                  {{128, 1}, {64, 1}, {256, 1}}, Variant::kEncode);
  return variants;
}

}  // namespace gridfill
