#include "kernels/convolve/convolve.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

constexpr int kThreads = 128;  // and the samples across a tile
constexpr int kStagedSamples = kThreads + 2 * 4 * (kMaxConvolveSide / 2);

__device__ bool IsKeptAlpha(const ConvolveParams& p, int sample) {
  return p.keeps_alpha && (sample + 1) % p.output.channels == 0;
}

// A thread computes kRows of one column.
template <int kRows>
__global__ void __launch_bounds__(kThreads) ConvolveBytes(Grid grid) {
  constexpr int kGroups = kRows / 4;
  alignas(16) __shared__ uint32_t
      staged[kGroups + ConvolveColumnWords(kMaxConvolveSide) - 1][kStagedSamples];
  const auto block = ThisBlock<ConvolveParams>(grid);
  const ConvolveParams& p = block.params;
  const Rect tile = block.tile;
  const Point corner = {p.origin.x + tile.x, p.origin.y + tile.y};
  const int channels = p.output.channels;
  const int reach = p.window.width / 2 * channels;
  const int halo = RoundUp(reach, 4);
  const int words = ConvolveColumnWords(p.window.height);

  const int across = CeilDiv(tile.width + 2 * halo, 4);
  const int down = CeilDiv(tile.height, 4) + words - 1;
  const Rect area = {corner.x - halo, corner.y - p.window.height / 2, 4 * across, 4 * down};
  p.input.WithWords(area, [&](auto word_at) {
    for (int i = threadIdx.x; i < across * down; i += kThreads) {
      uint32_t rows[4];
#pragma unroll
      for (int row = 0; row < 4; ++row)
        rows[row] = word_at(area.x + i % across * 4, area.y + i / across * 4 + row);
      *reinterpret_cast<uint4*>(&staged[i / across][i % across * 4]) = TransposedBytes(rows);
    }
  });
  __syncthreads();
  if (threadIdx.x >= tile.width) return;

  int sums[kRows];
#pragma unroll
  for (int& sum : sums) sum = static_cast<int>(p.bias);
  const uint4* weights = reinterpret_cast<const uint4*>(block.constants);
  for (int x = 0; x < p.window.width; ++x) {
    const uint32_t* column = &staged[0][halo - reach + x * channels + threadIdx.x];
#pragma unroll 2
    for (int word = 0; word < words; ++word) {
      const uint4 own = __ldg(weights++);
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        const uint32_t samples = column[(word + group) * kStagedSamples];
        sums[4 * group] = DotBytes(samples, own.x, sums[4 * group]);
        sums[4 * group + 1] = DotBytes(samples, own.y, sums[4 * group + 1]);
        sums[4 * group + 2] = DotBytes(samples, own.z, sums[4 * group + 2]);
        sums[4 * group + 3] = DotBytes(samples, own.w, sums[4 * group + 3]);
      }
    }
  }

  const int sample = corner.x + threadIdx.x;
  uint8_t* out = p.output.Row(corner.y) + sample;
  if (IsKeptAlpha(p, sample)) {
    for (int y = 0; y < tile.height; ++y, out += p.output.pitch_bytes) {
      *out = p.input.image.Row(corner.y + y)[sample];
    }
    return;
  }
  const int most = 255 * static_cast<int>(p.divisor);
#pragma unroll
  for (int y = 0; y < kRows; ++y, out += p.output.pitch_bytes) {
    if (y < tile.height) *out = p.divider.Divide(__vimin_s32_relu(sums[y], most));
  }
}

constexpr int kAnyRows = 16;

template <typename Sample>
__device__ void ConvolveAnyTile(const ConvolveParams& p, const int32_t* weights, Rect tile,
                                Sample (*staged)[kStagedSamples]) {
  constexpr int kPerWord = 4 / sizeof(Sample);
  const int channels = p.output.channels;
  const int reach = p.window.width / 2 * channels;
  const int halo = RoundUp(reach, 4);
  const int across = CeilDiv(tile.width + 2 * halo, kPerWord);
  for (int i = threadIdx.x; i < across * (tile.height + p.window.height - 1); i += kThreads) {
    reinterpret_cast<uint32_t*>(staged[i / across])[i % across] =
        p.input.WordAt((tile.x - halo) * static_cast<int>(sizeof(Sample)) + i % across * 4,
                       tile.y - p.window.height / 2 + i / across);
  }
  __syncthreads();
  if (threadIdx.x >= tile.width) return;
  int64_t sums[kAnyRows] = {};
  for (int y = 0; y < p.window.height; ++y) {
    for (int x = 0; x < p.window.width; ++x) {
      const int64_t weight = __ldg(weights++);
      const Sample* column = &staged[y][halo - reach + x * channels + threadIdx.x];
#pragma unroll
      for (int row = 0; row < kAnyRows; ++row)
        sums[row] += weight * int{column[row * kStagedSamples]};
    }
  }
  const int sample = tile.x + threadIdx.x;
#pragma unroll
  for (int row = 0; row < kAnyRows; ++row) {
    if (row >= tile.height) break;
    p.output.Row<Sample>(tile.y + row)[sample] =
        IsKeptAlpha(p, sample) ? p.input.image.Row<Sample>(tile.y + row)[sample]
                               : p.Finish<Sample>(sums[row]);
  }
}

__global__ void __launch_bounds__(kThreads) ConvolveAny(Grid grid) {
  alignas(4) __shared__ uint16_t staged[kAnyRows + kMaxConvolveSide - 1][kStagedSamples];
  auto [p, constants, tile] = ThisBlock<ConvolveParams>(grid);
  tile.x += p.origin.x;
  tile.y += p.origin.y;
  const auto* weights = reinterpret_cast<const int32_t*>(constants);
  p.output.sample_bytes == 2
      ? ConvolveAnyTile(p, weights, tile, staged)
      : ConvolveAnyTile(p, weights, tile, reinterpret_cast<uint8_t (*)[kStagedSamples]>(staged));
}

template <int kRows>
Variant ByteVariant() {
  return {.name = "convolve_bytes_" + ShapeName({kThreads, kRows}),
          .kernel = ConvolveBytes<kRows>,
          .block = {kThreads, 1},
          .tile = {kThreads, kRows}};
}

}  // namespace

std::span<const Variant> ConvolveAnyVariants() {
  static const auto variants =
      BlockShapeVariants("convolve_any", ConvolveAny, {kThreads, kAnyRows}, {{kThreads, 1}});
  return variants;
}

std::span<const Variant> ConvolveByteVariants() {
  static const auto* const variants =
      new std::vector{ByteVariant<40>(), ByteVariant<24>(), ByteVariant<60>()};
  return *variants;
}

}  // namespace gridfill
