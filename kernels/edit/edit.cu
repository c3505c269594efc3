// The per-pixel kernels that run before and after a blur.
#include "kernels/edit/params.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr int kThreads = 256;

__global__ void Orient(Grid grid) {
  const auto block = ThisBlock<OrientParams>(grid);
  const OrientParams& p = block.params;
  const int pixel_bytes = p.input.pixel_bytes();
  ForEachPoint(block.tile, [&](int x, int y) {
    const Point to = {p.origin.x + x, p.origin.y + y};
    const Point from = p.orientation.ToStored(to, {p.input.width, p.input.height});
    const uint8_t* in = p.input.Row(from.y) + from.x * pixel_bytes;
    uint8_t* out = p.output.Row(to.y) + to.x * pixel_bytes;
    for (int i = 0; i < pixel_bytes; ++i) out[i] = __ldg(in + i);
  });
}

// Adds up `value` over a team of 1, 32 or all of a block's threads. Its first thread gets the sum.
template <int kTeam>
__device__ uint64_t TeamSum(uint64_t value) {
  if constexpr (kTeam > 1) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  }
  if constexpr (kTeam > 32) {
    __shared__ uint64_t warp_sums[kTeam / 32];
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
    __syncthreads();
    for (int warp = 1; warp < kTeam / 32; ++warp) value += warp_sums[warp];
    __syncthreads();
  }
  return value;
}

// Sums stay below 2^64: 32 bits of sample and alpha, times the input's area.
template <typename Sample, int kTeam>
__device__ void AveragePixel(const AverageParams& p, int x, int y) {
  const int channels = p.input.channels;
  const Point first = {p.x.FirstInput(x), p.y.FirstInput(y)};
  const int across = p.x.CountInputs(x);
  const int64_t count = int64_t{across} * p.y.CountInputs(y);
  uint64_t sums[4] = {};
  for (uint32_t i = threadIdx.x % kTeam; i < count; i += kTeam) {
    const Point at = {first.x + static_cast<int>(i % across),
                      first.y + static_cast<int>(i / across)};
    const Sample* pixel = p.input.Row<Sample>(at.y) + at.x * channels;
    const uint64_t weight = uint64_t{p.x.Weight(x, at.x)} * p.y.Weight(y, at.y);
    const uint32_t alpha = p.weigh_by_alpha ? pixel[channels - 1] : 1;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if (c < channels) sums[c] += weight * (pixel[c] * (c == channels - 1 ? 1 : alpha));
    }
  }
#pragma unroll
  for (uint64_t& sum : sums) sum = TeamSum<kTeam>(sum);
  if (threadIdx.x % kTeam != 0) return;

  const uint64_t area = uint64_t{p.x.End(x) - p.x.Begin(x)} * (p.y.End(y) - p.y.Begin(y));
  const uint64_t colour_divisor = !p.weigh_by_alpha ? area : channels == 2 ? sums[1] : sums[3];
  Sample* out = p.output.Row<Sample>(y) + x * channels;
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c < channels) out[c] = RoundedQuotient(sums[c], c == channels - 1 ? area : colour_divisor);
  }
}

template <int kTeam>
__global__ void Average(Grid grid) {
  const auto block = ThisBlock<AverageParams>(grid);
  const AverageParams& p = block.params;
  const int team = threadIdx.x / kTeam;
  if (team >= block.tile.width * block.tile.height) return;
  const int x = p.origin.x + block.tile.x + team % block.tile.width;
  const int y = p.origin.y + block.tile.y + team / block.tile.width;
  p.input.sample_bytes == 1 ? AveragePixel<uint8_t, kTeam>(p, x, y)
                            : AveragePixel<uint16_t, kTeam>(p, x, y);
}

template <typename Sample>
__device__ void ComposePixel(const ComposeParams& p, int x, int y) {
  if (p.coverage != nullptr && !IsCovered(p.coverage, x, y)) return;
  const int channels = p.image.channels;
  const uint32_t mask = p.mask.data == nullptr ? 255 : p.mask.Row(y)[x];
  Sample* pixel = p.image.Row<Sample>(y) + x * channels;
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c >= channels) break;
    const uint32_t filtered = p.filtered.data == nullptr
                                  ? p.colour[c]
                                  : p.filtered.Row<Sample>(y / p.cell)[x / p.cell * channels + c];
    pixel[c] = Blend(pixel[c], filtered, mask);
  }
}

__global__ void Compose(Grid grid) {
  const auto block = ThisBlock<ComposeParams>(grid);
  const ComposeParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) {
    p.image.sample_bytes == 1 ? ComposePixel<uint8_t>(p, p.origin.x + x, p.origin.y + y)
                              : ComposePixel<uint16_t>(p, p.origin.x + x, p.origin.y + y);
  });
}

}  // namespace

const Variant& OrientVariant() {
  static const auto* const variant = new Variant{"orient", Orient, {32, 8}, {32, 32}};
  return *variant;
}

const Variant& AverageVariant(int64_t inputs_per_output) {
  static const auto* const variants = new Variant[]{
      {"average_by_thread", Average<1>, {kThreads, 1}, {32, kThreads / 32}},
      {"average_by_warp", Average<32>, {kThreads, 1}, {kThreads / 32, 1}},
      {"average_by_block", Average<kThreads>, {kThreads, 1}, {1, 1}},
  };
  return variants[inputs_per_output <= 128 ? 0 : inputs_per_output <= 8192 ? 1 : 2];
}

const Variant& ComposeVariant() {
  static const auto* const variant = new Variant{"compose", Compose, {32, 8}, {64, 16}};
  return *variant;
}

}  // namespace gridfill
