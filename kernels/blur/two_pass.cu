// The blur for any window and either depth: two launches, with 32-bit sums between them.
// The column pass's extent is in words of four bytes; the row pass's is in samples, by groups of
// kTwoPassRowGroup rows.
#include <limits>

#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

template <typename Sample>
__device__ uint32_t BorderSample(const TwoPassParams& p, int sample) {
  const bool alpha = sample % p.input.channels == p.input.channels - 1;
  return p.opaque_border && alpha ? std::numeric_limits<Sample>::max() : 0;
}

template <typename Sample>
__device__ void SumColumns(const TwoPassParams& p, const SparseTap* taps, int word, int row) {
  constexpr int kSamples = 4 / sizeof(Sample);
  constexpr int kBits = 8 * sizeof(Sample);
  const int first = p.sums_x * p.input.channels + word * kSamples;
  uint32_t border_word = 0;
  for (int j = 0; j < kSamples; ++j) border_word |= BorderSample<Sample>(p, first + j) << kBits * j;

  uint32_t sums[kSamples] = {};
#pragma unroll 4
  for (int i = 0; i < p.tap_count; ++i) {
    const SparseTap tap = taps[i];
    const int y = BorderIndex(p.y + row + tap.offset, p.input.height, p.border);
    const uint32_t samples =
        y < 0 ? border_word : __ldg(reinterpret_cast<uint32_t*>(p.input.Row<Sample>(y) + first));
#pragma unroll
    for (int j = 0; j < kSamples; ++j) sums[j] += tap.weight * Sample(samples >> kBits * j);
  }
  uint32_t* out = static_cast<uint32_t*>(p.sums) + int64_t{row} * p.sums_pitch_elements;
#pragma unroll
  for (int j = 0; j < kSamples; ++j) out[word * kSamples + j] = sums[j];
}

// Several rows at once, to share the border arithmetic.
template <typename Sample, typename Sum>
__device__ void SumRows(const TwoPassParams& p, const SparseTap* taps, int sample, int group) {
  const int channels = p.input.channels;
  const int x = p.x + sample / channels;
  const int first_row = group * kTwoPassRowGroup;
  const int rows = min(p.height - first_row, kTwoPassRowGroup);
  const uint32_t border_sum = BorderSample<Sample>(p, sample) * p.sum_y;
  const uint32_t* in[kTwoPassRowGroup];
#pragma unroll
  for (int j = 0; j < kTwoPassRowGroup; ++j) {
    in[j] = static_cast<const uint32_t*>(p.sums) + sample % channels +
            int64_t{first_row + min(j, rows - 1)} * p.sums_pitch_elements;
  }

  Sum sums[kTwoPassRowGroup] = {};
#pragma unroll 2
  for (int i = 0; i < p.tap_count; ++i) {
    const SparseTap tap = taps[i];
    const int source = BorderIndex(x + tap.offset, p.input.width, p.border);
    const int at = (source - p.sums_x) * channels;
#pragma unroll
    for (int j = 0; j < kTwoPassRowGroup; ++j) {
      sums[j] += Sum{tap.weight} * (source < 0 ? border_sum : __ldg(in[j] + at));
    }
  }
  const Sum divisor = Sum{p.sum_x} * p.sum_y;
#pragma unroll
  for (int j = 0; j < kTwoPassRowGroup; ++j) {
    if (j >= rows) break;
    auto* out =
        reinterpret_cast<Sample*>(p.output + int64_t{p.y + first_row + j} * p.input.pitch_bytes);
    out[p.x * channels + sample] = RoundedQuotient(sums[j], divisor);
  }
}

__global__ void __launch_bounds__(512, 2) TwoPassBlur(Grid grid) {
  const auto block = ThisBlock<TwoPassParams>(grid);
  const TwoPassParams& p = block.params;
  const auto* taps = reinterpret_cast<const SparseTap*>(block.constants);
  ForEachPoint(block.tile, [&](int x, int y) {
    if (p.input.sample_bytes == 1) {
      // 255 * 2,401 * 2,401 still fits 32 bits.
      p.rows_pass ? SumRows<uint8_t, uint32_t>(p, taps, x, y) : SumColumns<uint8_t>(p, taps, x, y);
    } else {
      p.rows_pass ? SumRows<uint16_t, uint64_t>(p, taps, x, y)
                  : SumColumns<uint16_t>(p, taps, x, y);
    }
  });
}

}  // namespace

void AddTwoPassVariants(std::vector<BlurVariant>& variants) {
  for (const Extent block : {Extent{32, 8}, Extent{32, 16}, Extent{64, 4}, Extent{256, 1}}) {
    variants.push_back({{.name = "two_pass_" + ShapeName(block),
                         .kernel = TwoPassBlur,
                         .block = block,
                         .tile = block},
                        BlurFamily::kTwoPass});
  }
}

}  // namespace gridfill
