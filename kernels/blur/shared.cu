// A plain integer blur through shared memory. It runs on every card, with any block shape.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr Extent kTile = {128, 32};
constexpr int kStagedWords = kTile.width / 4 + 2 * kSharedMaxRadius;

// The four bytes of `row` from `x_bytes` on, with borders resolved.
__device__ uint32_t BorderedWord(const FusedParams& p, int row, int x_bytes) {
  const int y = BorderIndex(row, p.input.height, p.border);
  if (y < 0) return p.border_word;
  const uint8_t* bytes = p.input.Row(y);
  if (x_bytes >= 0 && x_bytes + 4 <= p.input.row_bytes()) {
    return *reinterpret_cast<const uint32_t*>(bytes + x_bytes);
  }
  constexpr int kShiftPixels = 4 * kSharedMaxRadius;  // keeps the division's operand positive
  const int channels = p.input.channels;
  uint32_t word = 0;
  for (int i = 0; i < 4; ++i) {
    const int shifted = x_bytes + i + kShiftPixels * channels;
    const int x = BorderIndex(shifted / channels - kShiftPixels, p.input.width, p.border);
    word |= x < 0 ? p.border_word & 0xffu << 8 * i
                  : uint32_t{bytes[x * channels + shifted % channels]} << 8 * i;
  }
  return word;
}

__global__ void SharedBlur(Grid grid) {
  __shared__ uint32_t staged[kTile.height + 2 * kSharedMaxRadius][kStagedWords];
  __shared__ uint2 column_sums[kTile.height][kStagedWords];  // four of 16 bits in each
  const auto block = ThisBlock<FusedParams>(grid);
  const FusedParams& p = block.params;
  const uint32_t* weights_x = block.constants;
  const uint32_t* weights_y = weights_x + 2 * p.radius_x + 1;
  const int left = p.x_bytes + block.tile.x;
  const int top = p.y + block.tile.y;
  const int radius_bytes = p.radius_x * p.input.channels;
  const int halo_bytes = RoundUp(radius_bytes, 4);
  const int words = CeilDiv(block.tile.width + 2 * halo_bytes, 4);

  ForEachPoint({0, 0, words, block.tile.height + 2 * p.radius_y}, [&](int x, int y) {
    staged[y][x] = BorderedWord(p, top - p.radius_y + y, left - halo_bytes + 4 * x);
  });
  __syncthreads();

  // A column's sum fits 16 bits, so one multiplication serves two samples.
  ForEachPoint({0, 0, words, block.tile.height}, [&](int x, int y) {
    uint2 sums = {};
    for (int i = 0; i <= 2 * p.radius_y; ++i) {
      sums.x += weights_y[i] * __byte_perm(staged[y + i][x], 0, 0x4140);
      sums.y += weights_y[i] * __byte_perm(staged[y + i][x], 0, 0x4342);
    }
    column_sums[y][x] = sums;
  });
  __syncthreads();

  ForEachPoint({0, 0, CeilDiv(block.tile.width, 4), block.tile.height}, [&](int x, int y) {
    const auto* window =
        reinterpret_cast<const uint16_t*>(&column_sums[y][x]) + halo_bytes - radius_bytes;
    uint32_t sums[4] = {};
    for (int i = 0; i <= 2 * p.radius_x; ++i, window += p.input.channels) {
#pragma unroll
      for (int j = 0; j < 4; ++j) sums[j] += weights_x[i] * window[j];
    }
    uint32_t word = 0;
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const uint32_t sum = sums[j] + p.divisor / 2;
      word |= (p.reciprocal == 0 ? sum >> 16 : DivideByReciprocal(sum, p.reciprocal) >> 8) << 8 * j;
    }
    uint8_t* row = p.output + int64_t{top + y} * p.input.pitch_bytes;
    *reinterpret_cast<uint32_t*>(row + left + 4 * x) = word;
  });
}

}  // namespace

void AddSharedVariants(std::vector<BlurVariant>& variants) {
  for (const Extent block : {Extent{32, 4}, Extent{32, 8}, Extent{16, 16}, Extent{32, 16}}) {
    variants.push_back({{.name = "shared_" + ShapeName(block),
                         .kernel = SharedBlur,
                         .block = block,
                         .tile = kTile,
                         .min_tile_height = 8},
                        BlurFamily::kShared});
  }
}

}  // namespace gridfill
