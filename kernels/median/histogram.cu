// Medians of any size. A thread slides a histogram down a column of samples, and moves the median
// from where it was. For 16 bits that finds the high byte; the low one takes two looks at the
// window.
#include <vector>

#include "kernels/grid/block.cuh"
#include "kernels/median/median.h"

namespace gridfill {
namespace {

constexpr int kThreads = 64;
constexpr int kBins = 256;
constexpr int kNibbleBins = 16;

// One thread's counts, which all lie in a bank of its own. A window has under 65,536 samples.
struct Counts {
  __device__ uint16_t& operator[](int bin) const { return first[bin * kThreads]; }
  uint16_t* first;
};

// Calls `visit(value)` for one row of a sample's window.
template <typename Sample, typename Visit>
__device__ __forceinline__ void ForEachInRow(const MedianParams& p, int x, int y, int channel,
                                             Visit visit) {
  const ImageView& image = p.input.image;
  const int left = x - p.size / 2;
  const int row = BorderIndex(y, image.height, p.input.border);
  if (row < 0 || left < 0 || left + p.size > image.width) {
    for (int i = 0; i < p.size; ++i) visit(p.input.At<Sample>(left + i, y, channel));
    return;
  }
  const Sample* first = image.Row<Sample>(row) + left * image.channels + channel;
#pragma unroll 4
  for (int i = 0; i < p.size; ++i) visit(__ldg(first + i * image.channels));
}

// Appends four bits to `prefix`, the top bits of the median. `rank` is the median's among the
// samples with that prefix.
template <typename Sample>
__device__ void AddNibble(const MedianParams& p, int x, int y, int channel, int shift,
                          Counts counts, int& prefix, int& rank) {
  for (int bin = 0; bin < kNibbleBins; ++bin) counts[bin] = 0;
  for (int row = y - p.size / 2; row <= y + p.size / 2; ++row) {
    ForEachInRow<Sample>(p, x, row, channel, [&](int value) {
      if (value >> (shift + 4) == prefix) ++counts[value >> shift & 15];
    });
  }
  int bin = 0;
  for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
  prefix = prefix << 4 | bin;
}

template <typename Sample>
__device__ void MedianColumn(const MedianParams& p, int sample, int top, int rows, Counts counts) {
  constexpr int kShift = 8 * (sizeof(Sample) - 1);
  const int x = sample / p.output.channels;
  const int channel = sample % p.output.channels;
  const int radius = p.size / 2;
  const int rank = p.size * p.size / 2;
  int bin = 0;
  int below = 0;  // the samples in lower bins
  const auto count_row = [&](int y, int change) {
    ForEachInRow<Sample>(p, x, y, channel, [&](int value) {
      counts[value >> kShift] += change;
      below += value >> kShift < bin ? change : 0;
    });
  };
  for (int i = 0; i < kBins; ++i) counts[i] = 0;
  for (int y = top - 2 * radius; y < top + rows; ++y) {
    count_row(y + radius, 1);
    if (y < top) continue;
    while (below > rank) below -= counts[--bin];
    while (below + counts[bin] <= rank) below += counts[bin++];
    int median = bin;
    for (int shift = kShift - 4, left = rank - below; shift >= 0; shift -= 4) {
      AddNibble<Sample>(p, x, y, channel, shift, {&counts[kBins]}, median, left);
    }
    p.output.Row<Sample>(y)[sample] = median;
    count_row(y - radius, -1);
  }
}

__global__ void __launch_bounds__(kThreads) HistogramMedian(Grid grid) {
  __shared__ uint16_t bins[(kBins + kNibbleBins) * kThreads];
  const auto [p, constants, tile] = ThisBlock<MedianParams>(grid);
  if (threadIdx.x >= tile.width) return;
  const Counts counts = {bins + threadIdx.x % 32 * 2 + threadIdx.x / 32};
  const int sample = p.origin.x + tile.x + threadIdx.x;
  p.output.sample_bytes == 1
      ? MedianColumn<uint8_t>(p, sample, p.origin.y + tile.y, tile.height, counts)
      : MedianColumn<uint16_t>(p, sample, p.origin.y + tile.y, tile.height, counts);
}

}  // namespace

std::span<const Variant> MedianHistogramVariants() {
  static const auto* const variants = [] {
    auto* list = new std::vector<Variant>;
    for (const Extent tile : {Extent{kThreads, 128}, Extent{kThreads, 64}}) {
      list->push_back({.name = "median_histogram_" + ShapeName(tile),
                       .kernel = HistogramMedian,
                       .block = {kThreads, 1},
                       .tile = tile,
                       .min_tile_height = 8});
    }
    return list;
  }();
  return *variants;
}

}  // namespace gridfill
