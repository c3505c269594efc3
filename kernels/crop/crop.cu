#include "kernels/crop/crop.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

__global__ void Crop(Grid grid) {
  const auto block = ThisBlock<CropParams>(grid);
  const CropParams& p = block.params;
  const int left_bytes = p.corner.x * p.input.pixel_bytes();
  const int last_word = p.input.pitch_bytes / 4 - 1;
  const int shift_bits = left_bytes % 4 * 8;
  ForEachPoint(block.tile, [&](int x, int y) {
    // The chunk may start at any byte, so it is cut from five aligned words.
    const uint32_t* row = p.input.Row<uint32_t>(p.corner.y + p.origin.y + y);
    uint32_t words[5];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = __ldg(row + min(left_bytes / 4 + 4 * x + i, last_word));
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], shift_bits);
    p.output.Row<uint4>(p.origin.y + y)[x] = {words[0], words[1], words[2], words[3]};
  });
}

}  // namespace

std::span<const Variant> CropVariants() {
  static const auto variants = BlockShapeVariants("crop", Crop, {32, 32}, {{32, 4}, {32, 8}});
  return variants;
}

}  // namespace gridfill
