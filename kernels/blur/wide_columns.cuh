// Filters down columns of bytes on INT8 tensor cores, for a window of any length.
#pragma once

#include "kernels/blur/params.h"
#include "kernels/grid/ptx.cuh"

namespace gridfill {

inline constexpr int kWideThreads = 256;

constexpr Extent WideTile(int bytes) { return {bytes, kWideThreads / bytes * kWideWarpRows}; }

#if __CUDA_ARCH__ >= 800

// A warp has 32 bytes by kWideWarpRows rows of the tile. A thread's pairs of rows are kRowStep
// apart, which is 8 or 2.
template <int kTileBytes, int kRowStep>
class WideColumns {
 public:
  // Fragment [i][j] holds Row(j) and the next row of Column(i), then the same of the next column.
  uint32_t sums[2][kWideWarpRows / 8][4] = {};
  __device__ int Column(int i) const { return warp_column_ + 16 * i + lane_ / 4 * 2; }
  __device__ int Row(int j) const { return warp_row_ + FirstOfPair(lane_ % 4) + kRowStep * j; }

  // `taps` are WideTapWords. `stage(row, byte, to)` copies 16 bytes into shared memory, at once or
  // with CopyAsync16. Its rows count from the first that the tile's windows reach. The block must
  // synchronize between two calls.
  template <typename Stage>
  __device__ __forceinline__ void Add(Extent tile, int radius, const uint2* taps, Stage stage) {
    constexpr int kPitch = kTileBytes + 16;
    constexpr int kLanes = kWideThreads / kStepRows;
    alignas(16) __shared__ uint8_t staged[kStages][kStepRows][kPitch];
    const int rows = tile.height + 2 * radius;
    const bool has_output = warp_column_ < tile.width && warp_row_ < tile.height;
    const uint32_t own_rows = Pinned(SharedAddress(&staged[0][lane_][warp_column_]));
    taps = Pinned(taps + kWideTapMargin + lane_ % 4 * 2 - FirstOfPair(lane_ / 8) - lane_ / 4 % 2);
    const auto stage_step = [&](int step) {
      const int row = step * kStepRows + threadIdx.x / kLanes;
      if (row < rows) {
        const uint32_t to = SharedAddress(staged[step % kStages][threadIdx.x / kLanes]);
#pragma unroll
        for (int i = 0; i < kTileBytes; i += 16 * kLanes) {
          const int at = i + threadIdx.x % kLanes * 16;
          if (at < tile.width) stage(row, at, to + at);
        }
      }
      CommitCopies();
    };
#pragma unroll 1
    for (int step = 0; step < kStages - 1; ++step) stage_step(step);
    for (int step = 0; step * kStepRows < rows; ++step) {
      WaitForCopies<kStages - 2>();
      __syncthreads();
      stage_step(step + kStages - 1);
#pragma unroll
      for (int half = 0; half < kStepRows; half += 32) {
        const int distance = step * kStepRows + half - warp_row_;
        if (has_output && distance >= 0 && distance < kWideWarpRows + 2 * radius)
          AddRows(own_rows + (step % kStages * kStepRows + half) * kPitch, taps + distance);
      }
    }
  }

 private:
  static constexpr int kStepRows = 64;
  static constexpr int kStages = 3;

  __device__ static int FirstOfPair(int pair) { return pair * (kRowStep == 8 ? 2 : 16); }

  // Adds 32 staged rows. `taps` is this thread's pair for them and for the first of its results.
  __device__ __forceinline__ void AddRows(uint32_t rows, const uint2* taps) {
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
      const uint2 pair = __ldg(taps - kRowStep * j);
      MmaU8(sums[0][j], pixels[0], pair.x, pair.y);
      MmaU8(sums[1][j], pixels[1], pair.x, pair.y);
    }
  }

  const int lane_ = threadIdx.x % 32;
  const int warp_column_ = threadIdx.x / 32 % (kTileBytes / 32) * 32;
  const int warp_row_ = threadIdx.x / kTileBytes * kWideWarpRows;
};

#endif

}  // namespace gridfill
