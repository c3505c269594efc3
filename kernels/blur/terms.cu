// Writes the planes of bytes that planes.cu sums.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

template <typename Type>
__device__ __forceinline__ void WriteTerms(const TermsParams& p, int x, int y) {
  using Sample = typename Type::Sample;
  constexpr int kChannels = Type::kChannels;
  const auto quad = p.input.QuadAt<kChannels * sizeof(Sample)>(p.corner.x + x, p.corner.y + y);
  const auto sample = [&](int pixel, int channel) -> uint32_t {
    const int byte = (pixel * kChannels + channel) * sizeof(Sample);
    return static_cast<Sample>(quad.words[byte / 4] >> byte % 4 * 8);
  };
  const Surroundings mask = {p.mask, p.input.border, /*opaque_border=*/true};
  const uint32_t weights =
      p.mask.data != nullptr ? mask.WordAt(p.corner.x + x, p.corner.y + y) : 0x01010101;
  uint8_t* out = p.terms.Row(0, 0, y) + x;
  const int plane_bytes = p.terms.rows * p.terms.pitch_bytes;
#pragma unroll
  for (int c = 0; c <= kChannels; ++c) {
    if (c == kChannels && p.mask.data == nullptr) break;
    uint32_t terms[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      terms[i] = weights >> 8 * i & 255;
      if (c < kChannels) terms[i] *= sample(i, c);
      if (c < kChannels - 1 && p.weigh_by_alpha) terms[i] *= sample(i, kChannels - 1);
    }
    const uint4 bytes = TransposedBytes(terms);
#pragma unroll
    for (int b = 0; b < 3; ++b, out += plane_bytes) {
      if (b == p.terms.term_bytes) break;
      *reinterpret_cast<uint32_t*>(out) = (&bytes.x)[b];
    }
  }
}

__global__ void __launch_bounds__(256, BlocksThatFit(5, 256)) Terms(Grid grid) {
  const auto block = ThisBlock<TermsParams>(grid);
  WithPixelType(block.params.input.image, [&](auto type) {
    const Rect& tile = block.tile;
    if (threadIdx.x >= tile.width) return;
#pragma unroll 1
    for (int y = tile.y + threadIdx.y; y < tile.bottom(); y += blockDim.y) {
      WriteTerms<decltype(type)>(block.params, 4 * (tile.x + threadIdx.x), y);
    }
  });
}

}  // namespace

const Variant& TermsVariant() {
  static const auto variants = BlockShapeVariants("planes_terms", Terms, {32, 32}, {{32, 8}});
  return variants.front();
}

}  // namespace gridfill
