// Area averaging of 8-bit samples in one launch.
//
// A warp makes one row of a segment at a time. It sums down the columns with wide, aligned loads,
// and then along those sums, which only pass through shared memory.
#include "kernels/average/params.h"
#include "kernels/average/work.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr int kWordsPerLane = kSegmentBytes / 4 / 32;
constexpr int kRowsInFlight = 3;
constexpr int kMostTileRows = 64;

// Each lane sums `kWordsPerLane` words, of which the row has `words`.
__device__ __forceinline__ void SumColumns(const AverageParams& p, AreaSpan down, int first_word,
                                           int words, uint4* out) {
  uint4 sums[kWordsPerLane] = {};
  for (int top = 0; top < down.count; top += kRowsInFlight) {
    uint32_t loaded[kRowsInFlight][kWordsPerLane];
#pragma unroll
    for (int y = 0; y < kRowsInFlight; ++y) {
      const uint32_t* row = p.input.Row<uint32_t>(down.first + top + y) + first_word + threadIdx.x;
#pragma unroll
      for (int i = 0; i < kWordsPerLane; ++i) {
        loaded[y][i] =
            top + y < down.count && threadIdx.x + 32 * i < words ? __ldg(row + 32 * i) : 0;
      }
    }
#pragma unroll
    for (int y = 0; y < kRowsInFlight; ++y) {
      // With a weight in one half and 0 in the other, dp2a picks a byte out and multiplies it.
      const uint32_t weight = down.Weight(top + y, p.y.unit);
#pragma unroll
      for (int i = 0; i < kWordsPerLane; ++i) {
        sums[i].x = __dp2a_lo(weight, loaded[y][i], sums[i].x);
        sums[i].y = __dp2a_lo(weight << 16, loaded[y][i], sums[i].y);
        sums[i].z = __dp2a_hi(weight, loaded[y][i], sums[i].z);
        sums[i].w = __dp2a_hi(weight << 16, loaded[y][i], sums[i].w);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kWordsPerLane; ++i) out[threadIdx.x + 32 * i] = sums[i];
}

// RoundedQuotient for a quotient below 256. The estimate rounds down, so it is right or one too
// low.
__device__ __forceinline__ uint32_t DivideToByte(uint64_t sum, uint32_t divisor, float reciprocal) {
  const auto estimate = static_cast<uint32_t>(static_cast<float>(sum) * reciprocal);
  return estimate + (sum + divisor / 2 >= uint64_t{estimate + 1} * divisor ? 1 : 0);
}

template <int kChannels>
__device__ __forceinline__ void SumRow(const uint32_t* columns, AreaSpan across, uint32_t unit,
                                       uint32_t down_weight, uint8_t* pixel) {
  uint32_t middles[kChannels] = {};
  for (int x = 1; x < across.count - 1; ++x) {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) middles[c] += columns[x * kChannels + c];
  }
  const uint32_t last_weight = across.count == 1 ? 0 : across.last_weight;
  const uint32_t divisor = across.TotalWeight(unit) * down_weight;
  const float reciprocal = __fdividef(1, static_cast<float>(divisor));
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    const uint64_t sum = uint64_t{across.first_weight} * columns[c] + uint64_t{unit} * middles[c] +
                         uint64_t{last_weight} * columns[(across.count - 1) * kChannels + c];
    pixel[c] = DivideToByte(sum, divisor, reciprocal);
  }
}

template <int kWarps>
__global__ void __launch_bounds__(32 * kWarps, BlocksThatFit(40 / kWarps, 32 * kWarps))
    QuickAverage(Grid grid) {
  __shared__ AreaSpan across[kMostSegmentPixels];
  __shared__ AreaSpan down[kMostTileRows];
  __shared__ uint4 columns[kWarps][kSegmentBytes / 4];
  const auto block = ThisBlock<AverageParams>(grid);
  const AverageParams& p = block.params;
  const int left = p.left + block.tile.x * p.segment_pixels;
  const int top = p.origin.y + block.tile.y;
  const int pixels = min(p.segment_pixels, p.output_width - left);
  for (int i = threadIdx.y * 32 + threadIdx.x; i < pixels + block.tile.height; i += 32 * kWarps) {
    if (i < pixels) {
      across[i] = p.x.Span(left + i);
    } else {
      down[i - pixels] = p.y.Span(top + i - pixels);
    }
  }
  __syncthreads();

  WithChannels<uint8_t>(p.input.channels, [&](auto type) {
    constexpr int kChannels = decltype(type)::kChannels;
    const int first_word = across[0].first * kChannels / 4;
    const int words =
        CeilDiv((across[pixels - 1].first + across[pixels - 1].count) * kChannels, 4) - first_word;
    const auto* sums = reinterpret_cast<const uint32_t*>(columns[threadIdx.y]);
    for (int y = threadIdx.y; y < block.tile.height; y += kWarps) {
      SumColumns(p, down[y], first_word, words, columns[threadIdx.y]);
      __syncwarp();
      uint8_t* row = p.output + int64_t{top + y} * p.output_pitch_bytes + left * kChannels;
      for (int x = threadIdx.x; x < pixels; x += 32) {
        SumRow<kChannels>(sums + (across[x].first * kChannels - 4 * first_word), across[x],
                          p.x.unit, down[y].TotalWeight(p.y.unit), row + x * kChannels);
      }
      __syncwarp();
    }
  });
}

template <int kWarps>
Variant MakeVariant(int tile_rows) {
  return {.name = "average_" + ShapeName({32 * kWarps, tile_rows}),
          .kernel = QuickAverage<kWarps>,
          .block = {32, kWarps},
          .tile = {1, tile_rows},
          .min_tile_height = kWarps};
}

}  // namespace

std::span<const Variant> QuickAverageVariants() {
  static const auto* const variants = new std::vector<Variant>{
      MakeVariant<4>(24), MakeVariant<4>(40), MakeVariant<8>(40), MakeVariant<8>(kMostTileRows)};
  return *variants;
}

}  // namespace gridfill
