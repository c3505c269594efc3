// The blur in which alpha, a mask or both weigh each pixel. Two launches; extents are in pixels.
//
// Its sums are whole numbers, in planes: one for each channel, and a last one for the mask. A
// colour is summed times alpha and mask, alpha times the mask. So an opaque image under a full
// mask gets the very bytes of the plain blur.
#include <limits>
#include <type_traits>

#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

template <typename Number>
struct Planes {
  Number channels[4];
  Number mask;
};
// Three 8-bit factors fit 32 bits, which multiply much faster.
template <typename Sample>
using Terms = Planes<std::conditional_t<sizeof(Sample) == 1, uint32_t, uint64_t>>;

// What the pixel at (x, y) adds to each plane. A negative y stands for the constant border.
template <typename Sample>
__device__ Terms<Sample> TermsAt(const TwoPassParams& p, int x, int y) {
  const int last = p.input.channels - 1;
  Terms<Sample> terms = {.mask = p.mask.data == nullptr ? 1u : y < 0 ? 255u : p.mask.Row(y)[x]};
  const Sample* pixel = p.input.Row<Sample>(max(y, 0)) + x * p.input.channels;
  const uint32_t border_last = p.opaque_border ? std::numeric_limits<Sample>::max() : 0;
  const uint32_t last_sample = y < 0 ? border_last : pixel[last];
  const uint32_t alpha = p.weigh_by_alpha ? last_sample : 1;
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c > last) break;
    terms.channels[c] = terms.mask * (c == last ? last_sample : y < 0 ? 0 : alpha * pixel[c]);
  }
  return terms;
}

__device__ uint64_t* SumsAt(const TwoPassParams& p, int x, int row) {
  return static_cast<uint64_t*>(p.sums) + int64_t{row} * p.sums_pitch_elements + (x - p.sums_x);
}

template <typename Sample>
__device__ void SumColumns(const TwoPassParams& p, const SparseTap* taps, int x, int row) {
  Planes<uint64_t> sums = {};
  for (int i = 0; i < p.tap_count; ++i) {
    const SparseTap tap = taps[i];
    const auto terms =
        TermsAt<Sample>(p, x, BorderIndex(p.y + row + tap.offset, p.input.height, p.border));
#pragma unroll
    for (int c = 0; c < 4; ++c) sums.channels[c] += uint64_t{terms.channels[c]} * tap.weight;
    sums.mask += uint64_t{terms.mask} * tap.weight;
  }
  uint64_t* out = SumsAt(p, x, row);
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c < p.input.channels) out[c * p.plane_elements] = sums.channels[c];
  }
  out[p.input.channels * p.plane_elements] = sums.mask;
}

template <typename Sample, typename Sum>
__device__ void SumRows(const TwoPassParams& p, const SparseTap* taps, int x, int row) {
  const int channels = p.input.channels;
  const auto border = TermsAt<Sample>(p, 0, -1);
  Sum sums[4] = {};
  Sum mask_sum = 0;
  for (int i = 0; i < p.tap_count; ++i) {
    const SparseTap tap = taps[i];
    const int source = BorderIndex(x + tap.offset, p.input.width, p.border);
    const uint64_t* in = SumsAt(p, source, row);
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if (c >= channels) break;
      sums[c] += Sum{tap.weight} *
                 (source < 0 ? uint64_t{border.channels[c]} * p.sum_y : in[c * p.plane_elements]);
    }
    mask_sum += Sum{tap.weight} *
                (source < 0 ? uint64_t{border.mask} * p.sum_y : in[channels * p.plane_elements]);
  }

  const Sum alpha_sum = channels == 2 ? sums[1] : sums[3];
  const Sample* pixel = p.input.Row<Sample>(p.y + row) + x * channels;
  Sample* out =
      reinterpret_cast<Sample*>(p.output + int64_t{p.y + row} * p.input.pitch_bytes) + x * channels;
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c >= channels) break;
    const Sum divisor = p.weigh_by_alpha && c < channels - 1 ? alpha_sum : mask_sum;
    out[c] = mask_sum == 0 ? pixel[c] : RoundedQuotient(sums[c], divisor);
  }
}

__global__ void __launch_bounds__(256, 4) WeightedBlur(Grid grid) {
  const auto block = ThisBlock<TwoPassParams>(grid);
  const TwoPassParams& p = block.params;
  const auto* taps = reinterpret_cast<const SparseTap*>(block.constants);
  ForEachPoint(block.tile, [&](int x, int y) {
    if (p.input.sample_bytes == 1) {
      p.rows_pass ? SumRows<uint8_t, uint64_t>(p, taps, p.x + x, y)
                  : SumColumns<uint8_t>(p, taps, p.sums_x + x, y);
    } else {
      // 40 bits of sample, alpha and mask, and 16 for the taps of each pass.
      p.rows_pass ? SumRows<uint16_t, unsigned __int128>(p, taps, p.x + x, y)
                  : SumColumns<uint16_t>(p, taps, p.sums_x + x, y);
    }
  });
}

}  // namespace

void AddWeightedVariants(std::vector<BlurVariant>& variants) {
  for (const Extent block : {Extent{32, 8}, Extent{128, 1}}) {
    variants.push_back({{.name = "weighted_" + ShapeName(block),
                         .kernel = WeightedBlur,
                         .block = block,
                         .tile = block},
                        BlurFamily::kWeighted});
  }
}

}  // namespace gridfill
