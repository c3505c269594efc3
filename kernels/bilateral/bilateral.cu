#include <vector>

#include "kernels/bilateral/bilateral.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr int kTileSide = 32;
constexpr int kStagedSide = kTileSide + 2 * kMaxBilateralRadius;

// A thread computes kRows pixels of a column, which share each tap's load.
template <typename Sample, int kRows>
__global__ void __launch_bounds__(kTileSide* kTileSide / kRows) Bilateral(Grid grid) {
  using Sums = BilateralSums<Sample>;
  using Colors = typename Sums::Colors;
  constexpr int kThreads = kTileSide * kTileSide / kRows;
  __shared__ Colors staged[kStagedSide][kStagedSide];
  __shared__ float color_weights[kColorWeights];
  const auto [p, constants, tile] = ThisBlock<BilateralParams>(grid);
  const Point corner = {p.origin.x + tile.x, p.origin.y + tile.y};
  const int thread = threadIdx.y * kTileSide + threadIdx.x;
  for (int i = thread; i < kColorWeights; i += kThreads)
    color_weights[i] = __uint_as_float(constants[i]);
  const int side = kTileSide + 2 * p.radius;
  for (int column = threadIdx.x; column < side; column += kTileSide) {
    const int x = BorderIndex(corner.x - p.radius + column, p.output.width, p.input.border);
    for (int row = threadIdx.y; row < side; row += kTileSide / kRows) {
      const int y = BorderIndex(corner.y - p.radius + row, p.output.height, p.input.border);
      Colors colors = 0;  // alpha is filtered only when its constant border is 0 too
      if (x >= 0 && y >= 0) {
        const Sample* pixel =
            p.input.image.template Row<Sample>(y) + x * p.output.channels + p.first_channel;
        colors = pixel[0];
        if (p.channel_count == 3)
          colors |= Colors{pixel[1]} << Sums::kBits | Colors{pixel[2]} << 2 * Sums::kBits;
      }
      staged[row][column] = colors;
    }
  }
  __syncthreads();

  const int top = threadIdx.y * kRows;
  if (threadIdx.x >= tile.width || top >= tile.height) return;
  const Colors* own = &staged[p.radius + top][p.radius + threadIdx.x];
  Colors centres[kRows];
  Sums sums[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) centres[row] = own[row * kStagedSide];
  for (int i = 0; i < p.tap_count; ++i) {
    const auto tap = std::bit_cast<BilateralTap>(
        __ldg(reinterpret_cast<const uint2*>(constants + kColorWeights) + i));
    const Colors* others = own + tap.y * kStagedSide + tap.x;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const Colors colors = others[row * kStagedSide];
      const int index = Sums::WeightIndex(colors, centres[row], p.difference_shift);
      sums[row].Add(colors, color_weights[index], tap.weight);
    }
  }

  const int first = (corner.x + threadIdx.x) * p.output.channels;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (top + row >= tile.height) break;
    const int y = corner.y + top + row;
    Sample* pixel = p.output.template Row<Sample>(y) + first;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      if (c < p.channel_count) pixel[p.first_channel + c] = sums[row].Mean(c);
    }
    if (p.copies_alpha) {
      pixel[p.channel_count] = p.input.image.template Row<Sample>(y)[first + p.channel_count];
    }
  }
}

template <typename Sample, int kRows>
Variant MakeVariant() {
  const Extent block = {kTileSide, kTileSide / kRows};
  return {.name = "bilateral" + std::to_string(8 * sizeof(Sample)) + "_" + ShapeName(block),
          .kernel = Bilateral<Sample, kRows>,
          .block = block,
          .tile = {kTileSide, kTileSide}};
}

}  // namespace

std::span<const Variant> BilateralVariants(int sample_bytes) {
  static const auto* const variants = new std::vector<Variant>[2]{
      {MakeVariant<uint8_t, 8>(), MakeVariant<uint8_t, 4>()}, {MakeVariant<uint16_t, 4>()}};
  return variants[sample_bytes - 1];
}

}  // namespace gridfill
