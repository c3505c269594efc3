#include "kernels/grid/block.cuh"
#include "kernels/png/decode/memory.h"
#include "kernels/png/decode/pixels.h"

namespace gridfill::unpng {
namespace {

__global__ void LookUp(Grid grid) {
  const auto block = ThisBlock<LookUpParams>(grid);
  const LookUpParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int row) {
    const int y = p.origin.y + row, bit = x * p.depth_bits;
    const uint8_t from_top = p.indices.Row(y)[bit / 8] << bit % 8;
    const uint32_t color = __ldg(block.constants + (from_top >> (8 - p.depth_bits)));
    uint8_t* out = p.output.Row(y) + x * p.output.channels;
    for (int c = 0; c < p.output.channels; ++c) out[c] = color >> 8 * c;
  });
}

__global__ void CheckAlpha(Grid grid) {
  const auto block = ThisBlock<CheckAlphaParams>(grid);
  const ImageView& image = block.params.image;
  uint32_t all = 255;
  ForEachPoint(block.tile, [&](int x, int row) {
    all &= __ldg(image.Row(block.params.origin.y + row) + (x + 1) * image.channels - 1);
  });
  if (__syncthreads_or(all != 255) && threadIdx.x + threadIdx.y == 0) Report(grid, kTranslucent);
}

}  // namespace

const Variant& LookUpVariant() {
  static const auto variants =
      BlockShapeVariants("png_look_up", LookUp, {128, 32}, {{32, 8}}, Variant::kDecode);
  return variants.front();
}

const Variant& CheckAlphaVariant() {
  static const auto variants =
      BlockShapeVariants("png_check_alpha", CheckAlpha, {256, 32}, {{32, 8}}, Variant::kDecode);
  return variants.front();
}

}  // namespace gridfill::unpng
