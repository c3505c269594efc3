// Medians of 3, 5 and 7. A thread walks down a column of samples, in the upper and the lower half
// of a tile at once, as one instruction compares two pairs of 16 bits.
#include <vector>

#include "kernels/grid/block.cuh"
#include "kernels/median/median.h"
#include "kernels/median/network.h"

namespace gridfill {
namespace {

struct Pair {
  uint32_t bits;
};
__host__ __device__ __forceinline__ Pair Min(Pair a, Pair b) {
  return {__vimin3_u16x2(a.bits, b.bits, b.bits)};
}
__host__ __device__ __forceinline__ Pair Max(Pair a, Pair b) {
  return {__vimax3_u16x2(a.bits, b.bits, b.bits)};
}

constexpr int kThreads = 128;  // and the samples across a tile
constexpr int kHaloSamples = 12;
constexpr int kStagedSamples = kThreads + 2 * kHaloSamples;

template <typename Sample, int kSize, int kHalfRows>
__device__ __forceinline__ void MedianTile(const MedianParams& p, Rect tile,
                                           uint32_t (*staged)[kStagedSamples], uint4* results) {
  constexpr int kRadius = kSize / 2;
  constexpr int kPerWord = 4 / sizeof(Sample);
  constexpr int kWords = kStagedSamples / kPerWord;
  constexpr int kBytes = sizeof(Sample);
  const Rect area = {(tile.x - kHaloSamples) * kBytes, tile.y - kRadius, 4 * kWords,
                     2 * kHalfRows + kSize - 1};
  p.input.WithWords(area, [&](auto word_at) {
#pragma unroll 4
    for (int i = threadIdx.x; i < (kHalfRows + kSize - 1) * kWords; i += kThreads) {
      const int row = i / kWords;
      const int first = i % kWords * kPerWord;
      const int x_bytes = area.x + min(first, RoundUp(tile.width, 4) + 2 * kHaloSamples) * kBytes;
      const uint32_t upper = word_at(x_bytes, area.y + row);
      const uint32_t lower = word_at(x_bytes, area.y + row + kHalfRows);
      // An 8-bit sample fills both bytes of its half, which keeps the order.
      if constexpr (kPerWord == 4) {
        *reinterpret_cast<uint4*>(&staged[row][first]) = {
            __byte_perm(upper, lower, 0x4400), __byte_perm(upper, lower, 0x5511),
            __byte_perm(upper, lower, 0x6622), __byte_perm(upper, lower, 0x7733)};
      } else {
        *reinterpret_cast<uint2*>(&staged[row][first]) = {__byte_perm(upper, lower, 0x5410),
                                                          __byte_perm(upper, lower, 0x7632)};
      }
    }
  });
  __syncthreads();

  const int channels = p.output.channels;
  const uint32_t* left = &staged[0][kHaloSamples + threadIdx.x - kRadius * channels];
  const auto sorted_row = [&](int row) {
    std::array<Pair, kSize> values;
#pragma unroll
    for (int i = 0; i < kSize; ++i) values[i] = {left[row * kStagedSamples + i * channels]};
    return Sorted(values);
  };
  std::array<Pair, kSize> rows[kSize + 1];
#pragma unroll
  for (int i = 2; i <= kSize; ++i) rows[i] = sorted_row(i - 2);
  auto* medians_of = reinterpret_cast<Sample(*)[kThreads]>(results);
#pragma unroll(kSize == 3 ? 4 : 1)
  for (int y = 0; y < kHalfRows; y += 2) {
#pragma unroll
    for (int i = 0; i <= kSize; ++i) rows[i] = i + 2 <= kSize ? rows[i + 2] : sorted_row(y + i);
    const std::array<Pair, 2> medians = TwoMedians(rows);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      medians_of[y + i][threadIdx.x] = static_cast<Sample>(medians[i].bits);
      medians_of[y + i + kHalfRows][threadIdx.x] = medians[i].bits >> 16;
    }
  }
  __syncthreads();
  // Whole lines reach memory much quicker than single samples.
  constexpr int kChunks = kThreads * kBytes / sizeof(uint4);
  const int chunk = threadIdx.x % kChunks;
  if (chunk * sizeof(uint4) >= tile.width * kBytes) return;
  for (int y = threadIdx.x / kChunks; y < tile.height; y += kThreads / kChunks) {
    reinterpret_cast<uint4*>(p.output.Row<Sample>(tile.y + y) + tile.x)[chunk] =
        results[y * kChunks + chunk];
  }
}

template <int kSize, int kHalfRows>
__global__ void __launch_bounds__(kThreads) SmallMedian(Grid grid) {
  alignas(16) __shared__ uint32_t staged[kHalfRows + kSize - 1][kStagedSamples];
  __shared__ uint4 results[2 * kHalfRows * kThreads * sizeof(uint16_t) / sizeof(uint4)];
  auto [p, constants, tile] = ThisBlock<MedianParams>(grid);
  tile.x += p.origin.x;
  tile.y += p.origin.y;
  p.output.sample_bytes == 1 ? MedianTile<uint8_t, kSize, kHalfRows>(p, tile, staged, results)
                             : MedianTile<uint16_t, kSize, kHalfRows>(p, tile, staged, results);
}

template <int kSize, int kHalfRows>
Variant MakeVariant() {
  const Extent tile = {kThreads, 2 * kHalfRows};
  return {.name = "median" + std::to_string(kSize) + "_" + ShapeName(tile),
          .kernel = SmallMedian<kSize, kHalfRows>,
          .block = {kThreads, 1},
          .tile = tile};
}

}  // namespace

std::span<const Variant> MedianNetworkVariants(int size) {
  static const auto* const variants =
      new std::vector<Variant>[3]{{MakeVariant<3, 16>(), MakeVariant<3, 32>()},
                                  {MakeVariant<5, 16>(), MakeVariant<5, 32>()},
                                  {MakeVariant<7, 32>()}};
  return variants[size / 2 - 1];
}

}  // namespace gridfill
