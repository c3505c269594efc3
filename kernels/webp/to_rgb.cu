#include "kernels/grid/block.cuh"
#include "kernels/webp/to_rgb.h"

namespace gridfill {
namespace {

__global__ void WebpToRgb(Grid grid) {
  const auto block = ThisBlock<WebpToRgbParams>(grid);
  const WebpToRgbParams& p = block.params;
  ForEachPoint(block.tile,
               [&](int x, int y) { WebpPixelToRgb(p, p.origin.x + x, p.origin.y + y); });
}

}  // namespace

const Variant& WebpToRgbVariant() {
  static const auto variants =
      BlockShapeVariants("webp_to_rgb", WebpToRgb, {64, 32}, {{32, 8}}, Variant::kDecode);
  return variants.front();
}

}  // namespace gridfill
