// A tile passes through shared memory, so that both its reads and its writes run along rows.
#include "kernels/grid/block.cuh"
#include "kernels/turn/turn.h"

namespace gridfill {
namespace {

constexpr int kSide = 64;
constexpr int kMostPixelBytes = 8;

template <int kPixelBytes>
__device__ void TurnTile(const TurnParams& p, Rect tile, uint32_t* staged) {
  // Odd, to spread a column over the banks, and with room for a row that starts inside a word.
  constexpr int kPitchWords = kSide * kPixelBytes / 4 + 1;
  const Rect from = p.orientation.ToStored(tile, p.input.size());
  const int first_word = from.x * kPixelBytes / 4;
  const int words = CeilDiv(from.right() * kPixelBytes, 4) - first_word;
  for (int x = threadIdx.x; x < words; x += blockDim.x) {
#pragma unroll 8
    for (int y = threadIdx.y; y < from.height; y += blockDim.y) {
      staged[y * kPitchWords + x] = __ldg(p.input.Row<uint32_t>(from.y + y) + first_word + x);
    }
  }
  __syncthreads();

  const auto offset_bytes = [&](int x, int y) {
    const Point at = p.orientation.ToStored(Point{tile.x + x, tile.y + y}, p.input.size());
    return 4 * ((at.y - from.y) * kPitchWords - first_word) + at.x * kPixelBytes;
  };
  const int row_step_bytes = offset_bytes(0, 1) - offset_bytes(0, 0);
  for (int x = threadIdx.x; x < CeilDiv(tile.width * kPixelBytes, 4); x += blockDim.x) {
    const uint8_t* sources[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int byte = min(4 * x + i, tile.width * kPixelBytes - 1);  // or the row's padding
      sources[i] = reinterpret_cast<const uint8_t*>(staged) + offset_bytes(byte / kPixelBytes, 0) +
                   byte % kPixelBytes;
    }
    for (int y = threadIdx.y; y < tile.height; y += blockDim.y) {
      uint32_t word = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) word |= uint32_t{sources[i][y * row_step_bytes]} << 8 * i;
      p.output.Row<uint32_t>(tile.y + y)[tile.x * kPixelBytes / 4 + x] = word;
    }
  }
}

__global__ void Turn(Grid grid) {
  __shared__ uint32_t staged[kSide * (kSide * kMostPixelBytes / 4 + 1)];
  const auto block = ThisBlock<TurnParams>(grid);
  const TurnParams& p = block.params;
  const Rect tile = {p.origin.x + block.tile.x, p.origin.y + block.tile.y, block.tile.width,
                     block.tile.height};
  WithPixelType(p.input, [&](auto type) {
    using Type = decltype(type);
    TurnTile<Type::kChannels * sizeof(typename Type::Sample)>(p, tile, staged);
  });
}

}  // namespace

std::span<const Variant> TurnVariants() {
  static const auto variants =
      BlockShapeVariants("turn", Turn, {kSide, kSide}, {{64, 2}, {64, 4}, {64, 8}});
  return variants;
}

}  // namespace gridfill
