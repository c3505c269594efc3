// The pass down columns, on tensor cores. A warp makes 64 bytes of 8 rows at a time. It needs no
// shared memory, as a thread turns the words of four rows into groups itself.
#include "kernels/grid/block.cuh"
#include "kernels/resize/groups.cuh"
#include "kernels/resize/resample.h"

namespace gridfill {
namespace {

constexpr int kWarps = 4;

#if __CUDA_ARCH__ >= 800

// `x` is the thread's place in a row, in units of 8 bytes.
__device__ __forceinline__ void ResampleEightRows(const ResampleParams& p, const uint32_t* table,
                                                  int x, int top, int bottom) {
  const int lane = threadIdx.x % 32;
  const PackedWeights weights(table, p.output.height, min(top + lane / 4, bottom - 1));
  const int end = __shfl_sync(~0U, weights.end(), 31);
  const bool in_row = 8 * x < p.output.pitch_bytes;
  TensorSums sums[4];
#pragma unroll 1
  for (int step = __shfl_sync(~0U, weights.first(), 0); step < end; step += 8) {
    uint4 groups[2][2];  // [near or far][4 bytes]
#pragma unroll
    for (int far = 0; far < 2; ++far) {
      const int group = step + 4 * far + lane % 4;
      const int y = 4 * group + p.row_shift;
      const unsigned rows = in_row && group < end ? p.input.height : 0;
      const uint2* from = p.input.Row<uint2>(y) + x;
      uint32_t words[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i, from += p.input.pitch_bytes >> 3) {
        const uint2 bytes = static_cast<unsigned>(y + i) < rows ? __ldg(from) : uint2();
        words[0][i] = bytes.x;
        words[1][i] = bytes.y;
      }
      groups[far][0] = TransposedBytes(words[0]);
      groups[far][1] = TransposedBytes(words[1]);
    }
    const uint4 near = weights.Of(step + lane % 4), far = weights.Of(step + 4 + lane % 4);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      sums[2 * i].Add({groups[0][i].x, groups[0][i].y, groups[1][i].x, groups[1][i].y}, near, far);
      sums[2 * i + 1].Add({groups[0][i].z, groups[0][i].w, groups[1][i].z, groups[1][i].w}, near,
                          far);
    }
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const auto word = [&](const TensorSums& low, const TensorSums& high) {
      return PackClamped(low[i], low[2 + i], PackClamped(high[i], high[2 + i], 0));
    };
    const int y = top + lane % 4 * 2 + i;
    if (in_row && y < bottom)
      p.output.Row<uint2>(y)[x] = {word(sums[0], sums[1]), word(sums[2], sums[3])};
  }
}

#endif

__global__ void __launch_bounds__(32 * kWarps, 5) TensorColumns(Grid grid) {
#if __CUDA_ARCH__ >= 800
  const auto [p, table, tile] = ThisBlock<ResampleParams>(grid);
  if (threadIdx.x / 32 * 4 >= tile.width) return;
  const int bottom = p.origin.y + tile.bottom();
#pragma unroll 1
  for (int y = p.origin.y + tile.y; y < bottom; y += 8)
    ResampleEightRows(p, table, 2 * tile.x + threadIdx.x / 4, y, bottom);
#endif
}

}  // namespace

std::vector<Variant> TensorColumnVariants() {
  std::vector<Variant> variants;
  for (const int height : {24, 64}) {
    variants.push_back({.name = "resample_mma_columns_" + ShapeName({64 * kWarps, height}),
                        .kernel = TensorColumns,
                        .block = {32 * kWarps, 1},
                        .tile = {4 * kWarps, height},
                        .min_tile_height = 8,
                        .min_architecture = 80});
  }
  return variants;
}

}  // namespace gridfill
