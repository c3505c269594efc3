// The general averaging kernels, for any samples and any footprint.
#include "kernels/average/params.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr int kThreads = 256;

// Adds the footprint's pixels `first`, `first + stride` and so on, counted along its rows.
template <typename Type>
__device__ AreaSums<Type> SumFootprint(const AverageParams& p, Point at, uint32_t first,
                                       uint32_t limit, int stride) {
  const AreaSpan across = p.x.Span(at.x);
  const AreaSpan down = p.y.Span(at.y);
  limit = min(limit, static_cast<uint32_t>(across.count) * down.count);
  AreaSums<Type> sums;
  for (uint32_t i = first; i < limit; i += stride) {
    const int x = i % across.count;
    const int y = i / across.count;
    sums.Add(
        p.input.Row<typename Type::Sample>(down.first + y) + (across.first + x) * Type::kChannels,
        across.Weight(x, p.x.unit) * down.Weight(y, p.y.unit), p.weigh_by_alpha);
  }
  return sums;
}

// The warp's first lane gets the total.
template <typename Type>
__device__ void SumOverWarp(AreaSums<Type>& sums) {
#pragma unroll
  for (uint64_t& sum : sums.channels) {
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  }
}

template <typename Type>
__device__ void Store(const AverageParams& p, Point at, const AreaSums<Type>& sums) {
  auto* row =
      reinterpret_cast<typename Type::Sample*>(p.output + int64_t{at.y} * p.output_pitch_bytes);
  sums.Store(uint64_t{p.x.Span(at.x).TotalWeight(p.x.unit)} * p.y.Span(at.y).TotalWeight(p.y.unit),
             p.weigh_by_alpha, row + at.x * Type::kChannels);
}

// A team of `kTeam` threads for each output pixel.
template <int kTeam, bool kFromPieces>
__global__ void __launch_bounds__(kThreads) Average(Grid grid) {
  const auto block = ThisBlock<AverageParams>(grid);
  const AverageParams& p = block.params;
  const int team = threadIdx.x / kTeam;
  const int member = threadIdx.x % kTeam;
  if (team >= block.tile.width * block.tile.height) return;
  const Point at = {p.origin.x + block.tile.x + team % block.tile.width,
                    p.origin.y + block.tile.y + team / block.tile.width};
  WithPixelType(p.input, [&](auto type) {
    using Type = decltype(type);
    AreaSums<Type> sums;
    if constexpr (kFromPieces) {
      const uint64_t* own = p.piece_sums + 4 * (int64_t{at.y} * p.output_width + at.x) * p.pieces;
      for (int piece = member; piece < p.pieces; piece += kTeam) {
#pragma unroll
        for (int c = 0; c < Type::kChannels; ++c) sums.channels[c] += own[4 * piece + c];
      }
    } else {
      sums = SumFootprint<Type>(p, at, member, UINT32_MAX, kTeam);
    }
    if constexpr (kTeam > 1) SumOverWarp(sums);
    if (member == 0) Store(p, at, sums);
  });
}

// A block for each piece.
__global__ void __launch_bounds__(kThreads) SumPieces(Grid grid) {
  __shared__ uint64_t warp_sums[kThreads / 32][4];
  const auto block = ThisBlock<AverageParams>(grid);
  const AverageParams& p = block.params;
  const uint32_t first = static_cast<uint32_t>(p.pieces + block.tile.x) * kPiecePixels;
  WithPixelType(p.input, [&](auto type) {
    using Type = decltype(type);
    auto sums =
        SumFootprint<Type>(p, p.origin, first + threadIdx.x, first + kPiecePixels, kThreads);
    SumOverWarp(sums);
    if (threadIdx.x % 32 != 0) return;
#pragma unroll
    for (int c = 0; c < Type::kChannels; ++c) warp_sums[threadIdx.x / 32][c] = sums.channels[c];
  });
  __syncthreads();
  if (threadIdx.x >= p.input.channels) return;
  uint64_t sum = 0;
  for (const auto& warp : warp_sums) sum += warp[threadIdx.x];
  p.piece_sums[4 * block.tile.x + threadIdx.x] = sum;
}

}  // namespace

const Variant& GeneralAverageVariant(AverageTeam team) {
  static const auto* const variants = new Variant[]{
      {"average_by_thread", Average<1, false>, {kThreads, 1}, {32, kThreads / 32}},
      {"average_by_warp", Average<32, false>, {kThreads, 1}, {kThreads / 32, 1}},
      {"average_sum_pieces", SumPieces, {kThreads, 1}, {1, 1}},
      {"average_finish_pieces", Average<32, true>, {kThreads, 1}, {kThreads / 32, 1}},
  };
  return variants[static_cast<int>(team)];
}

}  // namespace gridfill
