#include "kernels/grid/block.cuh"
#include "kernels/pad/pad.h"

namespace gridfill {
namespace {

// Ones in the first `count` bytes of a word. It may be below 0 or above 4.
__device__ uint32_t FirstBytes(int count) { return __funnelshift_lc(~0U, 0, 8 * max(count, 0)); }

__global__ void Pad(Grid grid) {
  const auto block = ThisBlock<PadParams>(grid);
  const PadParams& p = block.params;
  const int left_bytes = p.corner.x * p.input.pixel_bytes(), row_bytes = p.input.row_bytes();
  const int last_word = p.input.pitch_bytes / 4 - 1;
  const auto pattern = [&](int at) {
    return at % 3 == 0 ? p.pattern[0] : at % 3 == 1 ? p.pattern[1] : p.pattern[2];
  };
  ForEachPoint(block.tile, [&](int x, int y) {
    const uint64_t low = pattern(2 * x), high = pattern(2 * x + 1);
    uint32_t out[4] = {static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
                       static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32)};
    const int input_y = p.origin.y + y - p.corner.y, start_bytes = 16 * x - left_bytes;
    if (input_y >= 0 && input_y < p.input.height && start_bytes > -16 && start_bytes < row_bytes) {
      // The chunk may start at any byte of the input, so it is cut from five aligned words.
      const uint32_t* row = p.input.Row<uint32_t>(input_y);
      uint32_t words[5];
#pragma unroll
      for (int i = 0; i < 5; ++i)
        words[i] = __ldg(row + min(max((start_bytes >> 2) + i, 0), last_word));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int at_bytes = start_bytes + 4 * i;
        const uint32_t inside = FirstBytes(row_bytes - at_bytes) & ~FirstBytes(-at_bytes);
        out[i] = (__funnelshift_r(words[i], words[i + 1], (start_bytes & 3) * 8) & inside) |
                 (out[i] & ~inside);
      }
    }
    p.output.Row<uint4>(p.origin.y + y)[x] = {out[0], out[1], out[2], out[3]};
  });
}

}  // namespace

std::span<const Variant> PadVariants() {
  static const auto variants = BlockShapeVariants("pad", Pad, {32, 32}, {{32, 4}, {32, 8}});
  return variants;
}

}  // namespace gridfill
