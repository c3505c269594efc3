#include "kernels/grid/block.cuh"
#include "kernels/grid/words.h"
#include "kernels/lay/lay.h"

namespace gridfill {
namespace {

__global__ void Lay(Grid grid) {
  const auto block = ThisBlock<LayParams>(grid);
  const LayParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) { LayPixel(p, p.origin.x + x, p.origin.y + y); });
}

// `x` is in pixels of the overlay, and falls on a multiple of four in the output.
__device__ __forceinline__ void LayQuad(const LayParams& p, int x, int y) {
  const auto* over = reinterpret_cast<const Bytes<4>*>(p.over.Row(y)) + x;
  auto* out = reinterpret_cast<Bytes<4>*>(p.output.Row(p.corner.y + y) + 3 * (p.corner.x + x));
  const Bytes<4> above[] = {over[0], over[1], over[2], over[3]}, below[] = {out[0], out[1], out[2]};
  Bytes<4> mixed[3] = {};
  const auto wide = [](int sample) { return static_cast<uint16_t>(257 * sample); };
  const auto old = [&](int at) { return wide(below[at / 4][at % 4]); };
  const auto put = [&](int at, uint32_t value) { mixed[at / 4].Set(at % 4, (value + 128) / 257); };
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    WidePixel own = {wide(above[i][0]), wide(above[i][1]), wide(above[i][2]),
                     WidePixel::Times(wide(above[i][3]), p.opacity)};
    if (p.over_blue_first != p.output_blue_first) own = own.Swapped();
    own = own.Over({old(3 * i), old(3 * i + 1), old(3 * i + 2), WidePixel::kFull});
    put(3 * i, own.red), put(3 * i + 1, own.green), put(3 * i + 2, own.blue);
  }
  out[0] = mixed[0], out[1] = mixed[1], out[2] = mixed[2];
}

__global__ void LayQuads(Grid grid) {
  const auto block = ThisBlock<LayParams>(grid);
  const LayParams p = block.params;
  ForEachPoint(block.tile, [&](int quad, int y) {
    const int x = 4 * (p.origin.x + quad) - p.corner.x % 4;
    if (x >= 0 && x + 4 <= p.over.width) return LayQuad(p, x, p.origin.y + y);
    for (int i = max(x, 0); i < min(x + 4, p.over.width); ++i)
      LayPixel(block.params, i, p.origin.y + y);
  });
}

}  // namespace

const Variant& LayQuadsVariant() {
  static const auto variants = BlockShapeVariants("lay_quads", LayQuads, {32, 32}, {{32, 8}});
  return variants.front();
}

const Variant& LayVariant() {
  static const auto variants = BlockShapeVariants("lay", Lay, {64, 32}, {{32, 8}});
  return variants.front();
}

}  // namespace gridfill
