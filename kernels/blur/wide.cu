// An exact blur on INT8 tensor cores, for windows too wide to keep in registers.
//
// Both launches filter down columns of bytes, and write their results transposed. So borders are
// only ever whole rows, and no tap is spent on another channel. To the second launch, a 16-bit sum
// is two columns of bytes, which it joins at the end.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

constexpr int kThreads = 256;

// Each warp has 32 bytes by kWideWarpRows rows: [16 bytes][8 rows][fragment].
using Sums = uint32_t[2][kWideWarpRows / 8][4];

#if __CUDA_ARCH__ >= 800

constexpr int kStepRows = 64;
constexpr int kStages = 3;

// Adds 32 staged rows. `taps` is this thread's pair for them and for the first of its results.
__device__ __forceinline__ void AddRows(uint32_t rows, const uint2* taps, Sums& sums) {
  uint32_t pixels[2][4];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    uint32_t pairs[4];  // each holds two rows of two bytes
    LoadMatricesTransposed(pairs, rows + 16 * i);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      pixels[i][j] =
          __byte_perm(pairs[j / 2 * 2], pairs[j / 2 * 2 + 1], j % 2 == 0 ? 0x6420 : 0x7531);
    }
  }
#pragma unroll
  for (int j = 0; j < kWideWarpRows / 8; ++j) {
    const uint2 pair = __ldg(taps - 8 * j);
    MmaU8(sums[0][j], pixels[0], pair.x, pair.y);
    MmaU8(sums[1][j], pixels[1], pair.x, pair.y);
  }
}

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
__global__ void __launch_bounds__(kThreads, 2) WideBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  constexpr int kPitch = kTileBytes + 16;
  constexpr int kLanes = kThreads / kStepRows;
  alignas(16) __shared__ uint8_t staged[kStages][kStepRows][kPitch];
  const auto block = ThisBlock<WideParams>(grid);
  const WideParams& p = block.params;
  const Rect tile = block.tile;
  const int rows = tile.height + 2 * p.radius;

  const auto stage = [&](int step) {
    const int row = step * kStepRows + threadIdx.x / kLanes;
    if (row < rows) {
      const int source =
          BorderIndex(p.first_row + tile.y - p.radius + row, p.input_length, p.border);
      const uint8_t* from =
          p.input + int64_t{source - p.input_first} * p.input_pitch_bytes + tile.x;
      const uint32_t to = SharedAddress(staged[step % kStages][threadIdx.x / kLanes]);
#pragma unroll
      for (int i = 0; i < kTileBytes; i += 16 * kLanes) {
        const int at = i + threadIdx.x % kLanes * 16;
        if (at >= tile.width) break;
        source < 0 ? FillShared16(to + at, p.border_word) : CopyAsync16(to + at, from + at);
      }
    }
    CommitCopies();
  };

  const int lane = threadIdx.x % 32;
  const int warp_column = threadIdx.x / 32 % (kTileBytes / 32) * 32;
  const int warp_row = threadIdx.x / kTileBytes * kWideWarpRows;
  const bool has_output = warp_column < tile.width && warp_row < tile.height;
  const uint32_t own_rows = Pinned(SharedAddress(&staged[0][lane][warp_column]));
  const uint2* taps = Pinned(reinterpret_cast<const uint2*>(block.constants) + kWideTapMargin +
                             lane % 4 * 2 - lane / 4);
  Sums sums = {};
  for (int step = 0; step < kStages - 1; ++step) stage(step);
  for (int step = 0; step * kStepRows < rows; ++step) {
    WaitForCopies<kStages - 2>();
    __syncthreads();
    stage(step + kStages - 1);
#pragma unroll
    for (int half = 0; half < kStepRows; half += 32) {
      const int distance = step * kStepRows + half - warp_row;
      if (has_output && distance >= 0 && distance < kWideWarpRows + 2 * p.radius) {
        AddRows(own_rows + (step % kStages * kStepRows + half) * kPitch, taps + distance, sums);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 2; ++i) {
#pragma unroll
    for (int j = 0; j < kWideWarpRows / 8; ++j) {
      WriteFragment(p, sums[i][j], tile.x + warp_column + 16 * i + lane / 4 * 2,
                    tile.y + warp_row + 8 * j + lane % 4 * 2,
                    {tile.x + tile.width, tile.y + tile.height});
    }
  }
#endif
}

template <int kTileBytes>
void Add(std::vector<BlurVariant>& variants) {
  const Extent tile = {kTileBytes, kThreads / kTileBytes * kWideWarpRows};
  variants.push_back({{.name = "tensor_wide_" + ShapeName(tile),
                       .kernel = WideBlur<kTileBytes>,
                       .block = {kThreads, 1},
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
