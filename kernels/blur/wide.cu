// An exact blur on INT8 tensor cores, for windows too wide to keep in registers.
//
// Both launches filter down columns of bytes, and write their results transposed. So borders are
// only ever whole rows, and no tap is spent on another channel. To the second launch, a 16-bit sum
// is two columns of bytes, which it joins at the end.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/blur/wide_columns.cuh"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

#if __CUDA_ARCH__ >= 800

// A fragment holds rows `row` and `row + 1` of byte `column`, then the same of the next byte.
__device__ __forceinline__ void WriteFragment(const WideParams& p, const uint32_t (&sums)[4],
                                              int column, int row, Extent end) {
  if (column >= end.width || row >= end.height) return;
  if (p.divisor == 0) {
    uint8_t* out = p.output + int64_t{column} * p.output_pitch_bytes + 2 * row;
    *reinterpret_cast<uint32_t*>(out) = __byte_perm(sums[0], sums[1], 0x5410);
    if (column + 1 < end.width) {
      *reinterpret_cast<uint32_t*>(out + p.output_pitch_bytes) =
          __byte_perm(sums[2], sums[3], 0x5410);
    }
    return;
  }
  uint8_t* out = p.output + int64_t{column / 2} * p.output_pitch_bytes + row * p.channels;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const uint32_t sum = sums[i] + 256 * sums[2 + i] + p.divisor / 2;
    if (row + i < end.height)
      out[i * p.channels] = p.divisor == 65536 ? sum >> 16 : sum / p.divisor;
  }
}

#endif

template <int kTileBytes>
__global__ void __launch_bounds__(kWideThreads, 2) WideBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  const auto block = ThisBlock<WideParams>(grid);
  const WideParams& p = block.params;
  const Rect tile = block.tile;
  WideColumns<kTileBytes, 8> columns;
  columns.Add({tile.width, tile.height}, p.radius, reinterpret_cast<const uint2*>(block.constants),
              [&](int row, int at, uint32_t to) {
                const int source =
                    BorderIndex(p.first_row + tile.y - p.radius + row, p.input_length, p.border);
                if (source < 0) return FillShared16(to, p.border_word);
                CopyAsync16(to, p.input + int64_t{source - p.input_first} * p.input_pitch_bytes +
                                    tile.x + at);
              });
#pragma unroll
  for (int i = 0; i < 2; ++i) {
#pragma unroll
    for (int j = 0; j < kWideWarpRows / 8; ++j) {
      WriteFragment(p, columns.sums[i][j], tile.x + columns.Column(i), tile.y + columns.Row(j),
                    {tile.x + tile.width, tile.y + tile.height});
    }
  }
#endif
}

template <int kTileBytes>
void Add(std::vector<BlurVariant>& variants) {
  const Extent tile = WideTile(kTileBytes);
  variants.push_back({{.name = "tensor_wide_" + ShapeName(tile),
                       .kernel = WideBlur<kTileBytes>,
                       .block = {kWideThreads, 1},
                       .tile = tile,
                       .min_architecture = 80},
                      BlurFamily::kWide});
}

}  // namespace

void AddWideVariants(std::vector<BlurVariant>& variants) {
  Add<64>(variants);
  Add<128>(variants);
}

}  // namespace gridfill
