#include "kernels/grid/block.cuh"
#include "kernels/webp/yuv.h"

namespace gridfill {
namespace {

__global__ void Convert(Grid grid) {
  const auto block = ThisBlock<ToYuvParams>(grid);
  const ToYuvParams& p = block.params;
  const auto& gamma = *reinterpret_cast<const ChromaGamma*>(block.constants);
  ForEachPoint(block.tile,
               [&](int x, int y) { ToYuv(p, gamma, {p.origin.x + x, p.origin.y + y}); });
}

}  // namespace

const Variant& ToYuvVariant() {
  static const auto variants =
      BlockShapeVariants("webp_to_yuv", Convert, {64, 16}, {{32, 8}}, Variant::kEncode);
  return variants.front();
}

}  // namespace gridfill
