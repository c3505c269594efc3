// Any blur on INT8 tensor cores: of either depth, with any weights and any window. It gives the
// bytes of weighted.cu and two_pass.cu.
//
// It is long multiplication in base 256. For each digit of the sums, from the lowest up, a block
// adds the products of each digit of the inputs with a digit of the taps. It writes out the low
// byte, and carries the rest. As in wide.cu, both passes go down columns and write transposed.
#include <string>
#include <type_traits>

#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/blur/wide_columns.cuh"
#include "kernels/grid/block.cuh"

namespace gridfill {
namespace {

constexpr int kTileBytes = 64;

#if __CUDA_ARCH__ >= 800

using Columns = WideColumns<kTileBytes, 2>;

__device__ __forceinline__ void WriteDigit(const DigitPass& pass, int digit, Rect tile,
                                           Columns& columns) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    uint32_t pairs[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      uint32_t* sums = columns.sums[i / 2][j] + i % 2 * 2;
      pairs[j] = __byte_perm(sums[0], sums[1], 0x40);
      sums[0] >>= 8;
      sums[1] >>= 8;
    }
    const auto word = [&](int j) { return __byte_perm(pairs[2 * j], pairs[2 * j + 1], 0x5410); };
    const int column = columns.Column(i / 2) + i % 2;
    if (column >= tile.width || columns.Row(0) >= tile.height) continue;
    *reinterpret_cast<uint4*>(pass.sums.Row(pass.channel, digit, tile.x + column) + tile.y +
                              columns.Row(0)) = {word(0), word(1), word(2), word(3)};
  }
}

// `stage(digit, row, column, to)` puts that digit of 16 inputs into shared memory.
template <typename Stage>
__device__ __forceinline__ void FilterDigits(const DigitPass& pass, const uint32_t* taps, Rect tile,
                                             int input_digits, int input_rows, Border border,
                                             Stage stage) {
  Columns columns;
#pragma unroll 1
  for (int power = 0; power < pass.sums.digits; ++power) {
#pragma unroll 1
    for (int digit = max(power - pass.tap_digits + 1, 0); digit < min(power + 1, input_digits);
         ++digit) {
      __syncthreads();
      columns.Add(
          {tile.width, tile.height}, pass.radius,
          reinterpret_cast<const uint2*>(taps) + (power - digit) * WideTapPairs(pass.radius),
          [&](int row, int at, uint32_t to) {
            const int source =
                BorderIndex(pass.first_row + tile.y - pass.radius + row, input_rows, border);
            if (source >= 0) return stage(digit, source, tile.x + at, to);
            FillShared16(to, (pass.border_value >> 8 * digit & 255) * 0x01010101);
          });
    }
    WriteDigit(pass, power, tile, columns);
  }
}

template <typename Type>
__device__ __forceinline__ void StageTerms(const DigitColumnsParams& p, int digit, int y, int x,
                                           uint32_t to) {
  using Sample = typename Type::Sample;
  using Term = std::conditional_t<sizeof(Sample) == 1, uint32_t, uint64_t>;
  constexpr int kPixelBytes = Type::kChannels * sizeof(Sample), kLast = Type::kChannels - 1;
  uint32_t words[4 * kPixelBytes + 1] = {};
#pragma unroll
  for (int i = 0; i < kPixelBytes; ++i) {
    const uint4 bytes =
        __ldg(p.input.Row<uint4>(y) + min(x / 16 * kPixelBytes + i, p.input.pitch_bytes / 16 - 1));
#pragma unroll
    for (int j = 0; j < 4; ++j) words[4 * i + j] = (&bytes.x)[j];
  }
  constexpr uint32_t kOnes = 0x01010101;
  const uint4 masks = p.mask.data == nullptr ? uint4{kOnes, kOnes, kOnes, kOnes}
                                             : __ldg(p.mask.Row<uint4>(y) + x / 16);
  const int channel = p.pass.channel;
  uint32_t digits[4] = {};
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const auto sample = [&](int own) -> uint32_t {
      const uint32_t* pixel = words + i * kPixelBytes / 4;
      const uint32_t byte = i * kPixelBytes % 4 + own * sizeof(Sample);
      return static_cast<Sample>(__byte_perm(pixel[0], pixel[1], 0x11 * byte + 0x10));
    };
    const uint32_t weighed =
        (channel <= kLast ? sample(channel) : 1) *
        (kLast % 2 == 1 && p.weigh_by_alpha && channel < kLast ? sample(kLast) : 1);
    const Term term = Term{weighed} * ((&masks.x)[i / 4] >> i % 4 * 8 & 255);
    digits[i / 4] |= (static_cast<uint32_t>(term >> 8 * digit) & 255) << i % 4 * 8;
  }
  StoreShared16(to, digits);
}

#endif

__global__ void __launch_bounds__(kWideThreads, 2) DigitColumns(Grid grid) {
#if __CUDA_ARCH__ >= 800
  const auto block = ThisBlock<DigitColumnsParams>(grid);
  const DigitColumnsParams& p = block.params;
  FilterDigits(p.pass, block.constants, block.tile, p.term_digits, p.input.height, p.border,
               [&](int digit, int y, int x, uint32_t to) {
                 WithPixelType(p.input, [&](auto type) {
                   StageTerms<decltype(type)>(p, digit, y, p.first_column + x, to);
                 });
               });
#endif
}

__global__ void __launch_bounds__(kWideThreads, 2) DigitRows(Grid grid) {
#if __CUDA_ARCH__ >= 800
  const auto block = ThisBlock<DigitRowsParams>(grid);
  const DigitRowsParams& p = block.params;
  FilterDigits(p.pass, block.constants, block.tile, p.input.digits, p.image_width, p.border,
               [&](int digit, int x, int y, uint32_t to) {
                 CopyAsync16(to, p.input.Row(p.pass.channel, digit, x - p.input_first) + y);
               });
#endif
}

template <typename Sample, typename Sum>
__device__ void DividePixel(const DigitQuotientsParams& p, int x, int y) {
  const auto sum_of = [&](int channel) {
    const int64_t plane_bytes = int64_t{p.sums.rows} * p.sums.pitch_bytes;
    const uint8_t* lowest = p.sums.Row(channel, 0, y) + x;
    Sum sum = 0;
#pragma unroll
    for (int i = 0; i < min(static_cast<int>(sizeof sum), 9); ++i) {
      if (i < p.sums.digits) sum |= Sum{__ldg(lowest + i * plane_bytes)} << 8 * i;
    }
    return sum;
  };
  const int last = p.input.channels - 1;
  const Sum mask_sum = p.masked ? sum_of(last + 1) : p.divisor;
  const Sum last_sum = sum_of(last);
  const int64_t offset_bytes =
      int64_t{p.corner.y + y} * p.input.pitch_bytes + (p.corner.x + x) * p.input.pixel_bytes();
  for (int c = 0; c <= last; ++c) {
    const Sum divisor = p.weigh_by_alpha && c < last ? last_sum : mask_sum;
    reinterpret_cast<Sample*>(p.output + offset_bytes)[c] =
        mask_sum == 0 ? reinterpret_cast<const Sample*>(p.input.data + offset_bytes)[c]
                      : RoundedQuotient(c == last ? last_sum : sum_of(c), divisor);
  }
}

__global__ void __launch_bounds__(256, 4) DigitQuotients(Grid grid) {
  const auto block = ThisBlock<DigitQuotientsParams>(grid);
  const DigitQuotientsParams& p = block.params;
  ForEachPoint(block.tile, [&](int x, int y) {
    if (p.input.sample_bytes == 1) return DividePixel<uint8_t, uint64_t>(p, x, y);
    if (p.sums.digits <= 8) return DividePixel<uint16_t, uint64_t>(p, x, y);
    DividePixel<uint16_t, unsigned __int128>(p, x, y);
  });
}

Variant PassVariant(const char* name, void (*kernel)(Grid)) {
  return {.name = name + ShapeName(WideTile(kTileBytes)),
          .kernel = kernel,
          .block = {kWideThreads, 1},
          .tile = WideTile(kTileBytes),
          .min_architecture = 80};
}

}  // namespace

void AddDigitsVariants(std::vector<BlurVariant>& variants) {
  variants.push_back({PassVariant("digits_columns_", DigitColumns), BlurFamily::kDigits});
}

const Variant& DigitRowsVariant() {
  static const Variant& variant = *new Variant(PassVariant("digits_rows_", DigitRows));
  return variant;
}

const Variant& DigitQuotientsVariant() {
  static const auto variants =
      BlockShapeVariants("digits_quotients", DigitQuotients, {64, 16}, {{64, 4}});
  return variants.front();
}

}  // namespace gridfill
