#include "kernels/grid/block.cuh"
#include "kernels/paint/paint.h"
#include "kernels/window/surroundings.h"

namespace gridfill {
namespace {

// As PaintPixel, for four pixels from a multiple of four on. Returns false, and does nothing, if
// one of them must not be written.
template <typename Type>
__device__ __forceinline__ bool PaintQuad(const PaintParams& p, int x, int y) {
  using Sample = typename Type::Sample;
  constexpr int kPixelBytes = Type::kChannels * sizeof(Sample);
  using Pixels = Quad<kPixelBytes>;
  uint32_t weights[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) weights[i] = p.WeightAt(x + i, y);
  if (weights[0] * weights[1] * weights[2] * weights[3] == 0 && p.original == p.output.data)
    return false;
  const int64_t offset_bytes = int64_t{y} * p.output.pitch_bytes + x * kPixelBytes;
  const auto original = *reinterpret_cast<const Pixels*>(p.original + offset_bytes);
  const auto filtered = *reinterpret_cast<const Pixels*>(p.filtered + offset_bytes);
  Pixels result = {};
#pragma unroll
  for (int byte = 0; byte < 4 * kPixelBytes; byte += sizeof(Sample)) {
    const int word = byte / 4, shift = byte % 4 * 8;
    result.words[word] |=
        Blend(static_cast<Sample>(original.words[word] >> shift),
              static_cast<Sample>(filtered.words[word] >> shift), weights[byte / kPixelBytes])
        << shift;
  }
  *reinterpret_cast<Pixels*>(p.output.data + offset_bytes) = result;
  return true;
}

__global__ void Paint(Grid grid) {
  const auto block = ThisBlock<PaintParams>(grid);
  const PaintParams& p = block.params;
  const int left = p.origin.x + block.tile.x, right = left + block.tile.width;
  const Rect quads = {left / 4, p.origin.y + block.tile.y, CeilDiv(right, 4) - left / 4,
                      block.tile.height};
  WithPixelType(p.output, [&](auto type) {
    ForEachPoint(quads, [&](int quad, int y) {
      const int first = max(4 * quad, left), end = min(4 * quad + 4, right);
      if (end - first == 4 && PaintQuad<decltype(type)>(p, first, y)) return;
#pragma unroll 1
      for (int x = first; x < end; ++x) PaintPixel<decltype(type)>(p, x, y);
    });
  });
}

}  // namespace

std::span<const Variant> PaintVariants() {
  static const auto variants = BlockShapeVariants("paint", Paint, {128, 32}, {{32, 4}, {32, 8}});
  return variants;
}

}  // namespace gridfill
