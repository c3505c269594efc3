#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"
#include "kernels/resize/groups.cuh"
#include "kernels/resize/resample.h"
#include "kernels/resize/weights.h"

namespace gridfill {
namespace {

__global__ void ResampleAnyPixels(Grid grid) {
  const auto block = ThisBlock<ResampleParams>(grid);
  const ResampleParams& p = block.params;
  WithPixelType(p.input, [&](auto type) {
    using Type = decltype(type);
    ForEachPoint(block.tile, [&](int x, int row) {
      const int y = p.origin.y + row;
      const uint8_t* line = p.down_columns ? p.input.Row(p.row_shift) + x * p.input.pixel_bytes()
                                           : p.input.Row(y + p.row_shift);
      const int stride_bytes = p.down_columns ? p.input.pitch_bytes : p.input.pixel_bytes();
      const uint32_t* weights = block.constants + (p.down_columns ? y : x) * p.table_row_words;
      auto* out = p.output.Row<typename Type::Sample>(y) + x * Type::kChannels;
      if constexpr (Type::kChannels % 2 == 0) {
        if (p.weigh_by_alpha) return ResamplePixel<Type, true>(line, stride_bytes, weights, out);
      }
      ResamplePixel<Type, false>(line, stride_bytes, weights, out);
    });
  });
}

// Three dot products of bytes apply four weights of 24 bits.
__device__ __forceinline__ void AddGroup(uint32_t samples, uint4 weights, int (&parts)[3]) {
  parts[0] = DotBytes(samples, weights.x, parts[0]);
  parts[1] = DotBytes(samples, weights.y, parts[1]);
  parts[2] = DotBytes(samples, weights.z, parts[2]);
}

__device__ __forceinline__ uint8_t Rounded(const int (&parts)[3]) {
  return ResampleSums<PixelType<uint8_t, 1>, false>::Round(parts[0] + (parts[1] << 8) +
                                                           (parts[2] << 16));
}

// Down columns, channels need not be told apart. A thread makes 16 bytes of one row.
__global__ void ResampleColumns(Grid grid) {
  const auto block = ThisBlock<ResampleParams>(grid);
  const ResampleParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int row) {
    const int y = p.origin.y + row;
    const PackedWeights weights(block.constants, p.output.height, y);
    int sums[16][3] = {};
    for (int group = weights.first(); group < weights.end(); ++group) {
      uint4 chunks[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int source = min(max(4 * group + i + p.row_shift, 0), p.input.height - 1);
        chunks[i] = __ldg(p.input.Row<uint4>(source) + x);
      }
      const uint4 bytes = weights.Of(group);
#pragma unroll
      for (int word = 0; word < 4; ++word) {
        const auto of = [&](int i) { return (&chunks[i].x)[word]; };
        const uint4 columns = TransposedBytes({of(0), of(1), of(2), of(3)});
#pragma unroll
        for (int i = 0; i < 4; ++i) AddGroup((&columns.x)[i], bytes, sums[4 * word + i]);
      }
    }
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < 16; ++i) words[i / 4] |= uint32_t{Rounded(sums[i])} << 8 * (i % 4);
    p.output.Row<uint4>(y)[x] = {words[0], words[1], words[2], words[3]};
  });
}

// Along rows, a thread makes one pixel in each of kRowsPerThread rows. The block stages its inputs
// a channel at a time, so that a word holds four neighbouring samples: a group.
constexpr int kRowsPerThread = 4;

// Reads a group of pixels, and gives a word for each channel.
template <int kChannels>
__device__ __forceinline__ void LoadGroup(const ImageView& image, int y, int group,
                                          uint32_t (&planes)[kChannels]) {
  uint32_t words[kChannels];
#pragma unroll
  for (int i = 0; i < kChannels; ++i) {
    words[i] =
        __ldg(image.Row<uint32_t>(y) + min(group * kChannels + i, image.pitch_bytes / 4 - 1));
  }
  SplitChannels(words, planes);
}

// `staged` holds kStagedGroups groups of each row and channel. Wider inputs are staged in turns.
template <int kChannels, int kWidth, int kHeight, int kStagedGroups>
__device__ __forceinline__ void ResampleRowTile(const ResampleParams& p, const uint32_t* table,
                                                Rect tile, uint32_t* staged) {
  const int x = tile.x + min(static_cast<int>(threadIdx.x), tile.width - 1);
  const int top = p.origin.y + tile.y;
  const auto weights_of = [&](int column) { return PackedWeights(table, p.output.width, column); };
  const PackedWeights own = weights_of(x);
  const int end = weights_of(tile.right() - 1).end();
  uint32_t* rows = staged + threadIdx.y * kRowsPerThread * kChannels * kStagedGroups;
  int sums[kRowsPerThread * kChannels][3] = {};

  for (int first = weights_of(tile.x).first(); first < end; first += kStagedGroups) {
    __syncthreads();
    for (int group = threadIdx.x; group < min(kStagedGroups, end - first); group += kWidth) {
#pragma unroll
      for (int i = 0; i < kRowsPerThread; ++i) {
        const int row = min(static_cast<int>(threadIdx.y) * kRowsPerThread + i, tile.height - 1);
        uint32_t planes[kChannels];
        LoadGroup(p.input, top + row + p.row_shift, first + group, planes);
#pragma unroll
        for (int c = 0; c < kChannels; ++c)
          rows[(i * kChannels + c) * kStagedGroups + group] = planes[c];
      }
    }
    __syncthreads();
    const int stop = min(own.end(), first + kStagedGroups);
    for (int group = max(own.first(), first); group < stop; ++group) {
      const uint4 weights = own.Of(group);
#pragma unroll
      for (int i = 0; i < kRowsPerThread * kChannels; ++i)
        AddGroup(rows[i * kStagedGroups + group - first], weights, sums[i]);
    }
  }

#pragma unroll
  for (int i = 0; i < kRowsPerThread; ++i) {
    const int row = threadIdx.y * kRowsPerThread + i;
    if (row >= tile.height || threadIdx.x >= tile.width) break;
#pragma unroll
    for (int c = 0; c < kChannels; ++c)
      p.output.Row(top + row)[x * kChannels + c] = Rounded(sums[i * kChannels + c]);
  }
}

template <int kWidth, int kHeight>
__global__ void __launch_bounds__(kWidth* kHeight, 768 / (kWidth * kHeight))
    ResampleRows(Grid grid) {
  constexpr int kStagedGroups = 2 * kWidth;
  __shared__ uint32_t staged[kHeight * kRowsPerThread * 4 * kStagedGroups];
  const auto block = ThisBlock<ResampleParams>(grid);
  WithChannels<uint8_t>(block.params.input.channels, [&](auto type) {
    ResampleRowTile<decltype(type)::kChannels, kWidth, kHeight, kStagedGroups>(
        block.params, block.constants, block.tile, staged);
  });
}

template <int kWidth, int kHeight>
Variant RowVariant() {
  return {.name = "resample_rows_" + ShapeName({kWidth, kHeight}),
          .kernel = ResampleRows<kWidth, kHeight>,
          .block = {kWidth, kHeight},
          .tile = {kWidth, kHeight * kRowsPerThread}};
}

}  // namespace

std::span<const Variant> QuickRowVariants() {
  static const auto* const variants = [] {
    auto* all =
        new std::vector<Variant>{RowVariant<32, 4>(), RowVariant<32, 8>(), RowVariant<64, 2>()};
    std::ranges::move(TensorRowVariants(), std::back_inserter(*all));
    return all;
  }();
  return *variants;
}

std::span<const Variant> QuickColumnVariants() {
  static const auto* const variants = [] {
    auto* all = new std::vector<Variant>{{.name = "resample_columns_16x8",
                                          .kernel = ResampleColumns,
                                          .block = {16, 8},
                                          .tile = {16, 16}}};
    std::ranges::move(TensorColumnVariants(), std::back_inserter(*all));
    return all;
  }();
  return *variants;
}

std::span<const Variant> GeneralResampleVariants() {
  static const auto variants =
      BlockShapeVariants("resample_any", ResampleAnyPixels, {32, 8}, {{32, 4}, {32, 8}});
  return variants;
}

}  // namespace gridfill
