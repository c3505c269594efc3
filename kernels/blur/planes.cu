// Blurs whose terms or taps are wider than a byte, on INT8 tensor cores: those weighted by alpha or
// a mask, and those of 16 bits. They give the bytes of weighted.cu and two_pass.cu.
//
// A number is the sum of its bytes times powers of 256. So each plane of bytes is multiplied by a
// banded matrix of taps alone, and the products are shifted and added. terms.cu has written those
// planes. A block takes one channel of a tile at a time, 32 rows a step: it stages their terms,
// filters them across, and adds what they contribute down to sums that stay in registers.
#include <type_traits>

#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

constexpr int kThreads = 256;
constexpr int kTileSide = 64;
constexpr int kStepRows = 32;
// Pitches are a quarter of the banks past a multiple of all, so that four rows are read without a
// conflict.
constexpr int kWidePitch = RoundUp(kTileSide + 2 * kPlanesMaxRadius, 128) + 32;

template <typename SampleType, int kTermByteCount>
struct Shape {
  using Sample = SampleType;
  static constexpr int kTermBytes = kTermByteCount;
  static constexpr int kTapBytes = sizeof(Sample);
  static constexpr int kRowSumBytes = kTermBytes + kTapBytes;
  static constexpr int kOutPitch = kTileSide * 4 * sizeof(Sample) + 16;
  static constexpr bool kSumFitsAWord = kRowSumBytes + kTapBytes <= 4;
  using Sum = std::conditional_t<kSumFitsAWord, uint32_t, uint64_t>;

  struct Shared {
    alignas(16) uint8_t terms[kTermBytes * kStepRows * kWidePitch];
    alignas(16) uint8_t row_sums[kRowSumBytes][kTileSide][kStepRows];  // transposed
    alignas(16) uint8_t out[kTileSide][kOutPitch];
  };
};

#if __CUDA_ARCH__ >= 800

// This pitch leaves room to stage two steps at once.
constexpr int kNarrowPitch = 256 + 32;

// Copies a tile's terms into shared memory, channel after channel and step after step, ahead of
// their use.
template <typename S>
class Stager {
 public:
  __device__ Stager(const PlanesParams& p, Rect tile, int first_channel, uint8_t* memory)
      : terms_(p.terms),
        memory_(memory),
        corner_{tile.x, tile.y},
        width_(tile.width + 2 * PlanesHalo(p.radius_x)),
        rows_(tile.height + 2 * p.radius_y),
        // A warp reads up to 32 bytes past a whole tile's terms.
        narrow_(kTileSide + 2 * PlanesHalo(p.radius_x) + 32 <= kNarrowPitch),
        channel_(first_channel) {
    Release();
    if (narrow_) Release();
  }

  __device__ int pitch() const { return narrow_ ? kNarrowPitch : kWidePitch; }

  // Waits for the next step. It is term_bytes planes of kStepRows rows.
  __device__ const uint8_t* Acquire() const {
    narrow_ ? WaitForCopies<1>() : WaitForCopies<0>();
    __syncthreads();
    return memory_ + offset_;
  }

  // Once all threads have read that step: starts to copy another into its place.
  __device__ void Release() {
    // Eight threads share a row. The rows are staged in the order that makes FilterAcross end with
    // four neighbours in each thread.
    const int slot = threadIdx.x / 8;
    const int row = row_ + slot / 16 * 16 + slot % 8 / 2 * 4 + slot / 8 % 2 * 2 + slot % 2;
    if (channel_ >= 0 && row < rows_) {
#pragma unroll
      for (int b = 0; b < S::kTermBytes; ++b) {
        const uint8_t* from = terms_.Row(channel_, b, corner_.y + row) + corner_.x;
        const uint32_t to = SharedAddress(memory_) + offset_ + (b * kStepRows + slot) * pitch();
#pragma unroll 1
        for (int x = threadIdx.x % 8 * 16; x < width_; x += 128) CopyAsync16(to + x, from + x);
      }
    }
    CommitCopies();
    if (narrow_) offset_ ^= S::kTermBytes * kStepRows * kNarrowPitch;
    row_ += kStepRows;
    if (row_ < rows_) return;
    row_ = 0;
    --channel_;
  }

 private:
  const TermPlanes terms_;
  uint8_t* const memory_;
  const Point corner_;
  const int width_;
  const int rows_;
  const bool narrow_;
  int channel_;
  int row_ = 0;
  int offset_ = 0;
};

// This thread's part of the banded matrix from 32 inputs to 16 outputs, where the first input lies
// `distance` after the start of the first output's window. A thread holds eight inputs in a row.
__device__ __forceinline__ void LoadTaps(const uint32_t* words, int distance, uint32_t (&taps)[4]) {
  const int lane = threadIdx.x % 32;
  words += kPlanesTapMargin + distance + lane % 4 * 8 - lane / 4;
#pragma unroll
  for (int i = 0; i < 4; ++i) taps[i] = __ldg(words + i / 2 * 4 - i % 2 * 8);
}

// A warp takes 16 columns of 16 rows.
template <typename S>
__device__ __forceinline__ void FilterAcross(const uint32_t* words, int halo, const uint8_t* terms,
                                             int pitch, typename S::Shared& shared) {
  const int lane = threadIdx.x % 32;
  const int column = threadIdx.x / 32 % 4 * 16;
  const int row = threadIdx.x / 128 * 16;
  uint32_t products[2][S::kRowSumBytes - 1][4] = {};
  for (int distance = 0; distance < 16 + 2 * halo; distance += 32) {
    uint32_t taps[S::kTapBytes][4];
#pragma unroll
    for (int t = 0; t < S::kTapBytes; ++t)
      LoadTaps(words + t * PlanesTapWords(halo), distance, taps[t]);
#pragma unroll
    for (int j = 0; j < 2; ++j) {
#pragma unroll
      for (int b = 0; b < S::kTermBytes; ++b) {
        const uint2 bytes = *reinterpret_cast<const uint2*>(
            terms + (b * kStepRows + row + 8 * j + lane / 4) * pitch + column + distance +
            lane % 4 * 8);
#pragma unroll
        for (int t = 0; t < S::kTapBytes; ++t) MmaU8(products[j][b + t], taps[t], bytes.x, bytes.y);
      }
    }
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    uint32_t sums[4] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int b = 0; b < S::kRowSumBytes - 1; ++b)
        sums[i] += products[i / 2][b][2 * half + i % 2] << 8 * b;
    }
    const uint4 bytes = TransposedBytes(sums);
#pragma unroll
    for (int b = 0; b < S::kRowSumBytes; ++b) {
      *reinterpret_cast<uint32_t*>(
          &shared.row_sums[b][column + 8 * half + lane / 4][row + lane % 4 * 4]) = (&bytes.x)[b];
    }
  }
}

// The sums of a warp's 16 rows by 32 columns, of which each thread holds 16.
template <typename S>
class ColumnSums {
 public:
  static constexpr int kCount = 16;

  __device__ static Point Place(int i) {
    const int lane = threadIdx.x % 32;
    return {FirstColumn() + i / 4 * 8 + lane % 4 * 2 + i % 2,
            FirstRow() + lane / 4 + i / 2 % 2 * 8};
  }

  // `step_row` counts from the first row that the tile's windows reach.
  __device__ void Add(const uint32_t* words, int radius, int step_row,
                      const typename S::Shared& shared) {
    const int distance = step_row - FirstRow();
    if (distance <= -kStepRows || distance >= 16 + 2 * radius) return;
    const int lane = threadIdx.x % 32;
    uint32_t taps[S::kTapBytes][4];
#pragma unroll
    for (int t = 0; t < S::kTapBytes; ++t)
      LoadTaps(words + t * PlanesTapWords(radius), distance, taps[t]);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      uint32_t higher[4] = {};
#pragma unroll
      for (int b = S::kRowSumBytes - 1; b >= 0; --b) {
        const uint2 bytes = *reinterpret_cast<const uint2*>(
            &shared.row_sums[b][FirstColumn() + 8 * j + lane / 4][lane % 4 * 8]);
        if constexpr (S::kSumFitsAWord) {
          // Horner's rule joins the planes at once, which takes a third of the registers.
          uint32_t (&into)[4] = b == 0 ? products_[j][0] : higher;
#pragma unroll
          for (int i = 0; i < 4; ++i) into[i] = (b == 0 ? into[i] : 0) + 256 * higher[i];
          MmaU8(into, taps[0], bytes.x, bytes.y);
        } else {
#pragma unroll
          for (int t = 0; t < S::kTapBytes; ++t)
            MmaU8(products_[j][b + t], taps[t], bytes.x, bytes.y);
        }
      }
    }
  }

  __device__ typename S::Sum operator[](int i) const {
    typename S::Sum sum = 0;
#pragma unroll
    for (int b = 0; b < kPowers; ++b) sum += typename S::Sum{products_[i / 4][b][i % 4]} << 8 * b;
    return sum;
  }

 private:
  static constexpr int kPowers = S::kSumFitsAWord ? 1 : S::kRowSumBytes + S::kTapBytes - 1;
  __device__ static int FirstRow() { return threadIdx.x / 32 % 4 * 16; }
  __device__ static int FirstColumn() { return threadIdx.x / 128 * 32; }

  uint32_t products_[4][kPowers][4] = {};
};

__device__ __forceinline__ float RoughReciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

// RoundedQuotient, for a divisor above 0 and a result of up to 16 bits. A float gets it to within
// 1, and adding 2^23 to that leaves it in the low bits.
template <typename Sum>
__device__ __forceinline__ uint32_t SmallQuotient(Sum sum, Sum divisor) {
  const float real =
      fmaf(static_cast<float>(sum), RoughReciprocal(static_cast<float>(divisor)), 0x1p23F);
  const uint32_t guess = __float_as_uint(real) & 0xFFFFF;
  const auto rest = static_cast<std::make_signed_t<Sum>>(sum + divisor / 2 - guess * divisor);
  return guess + (rest < 0 ? -1 : static_cast<Sum>(rest) >= divisor ? 1 : 0);
}

template <typename S>
__device__ __forceinline__ ColumnSums<S> SumChannel(const PlanesParams& p, const uint32_t* words,
                                                    int height, Stager<S>& stager,
                                                    typename S::Shared& shared) {
  const int halo = PlanesHalo(p.radius_x);
  ColumnSums<S> sums;
  for (int row = 0; row < height + 2 * p.radius_y; row += kStepRows) {
    FilterAcross<S>(words, halo, stager.Acquire(), stager.pitch(), shared);
    __syncthreads();
    stager.Release();
    sums.Add(words + S::kTapBytes * PlanesTapWords(halo), p.radius_y, row, shared);
  }
  return sums;
}

#endif

template <typename S>
__global__ void __launch_bounds__(kThreads, S::kSumFitsAWord ? 3 : 2) PlanesBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  using Sample = typename S::Sample;
  using Sum = typename S::Sum;
  constexpr bool kWeighted = sizeof(Sample) == 1;
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(memory);
  auto [p, words, tile] = ThisBlock<PlanesParams>(grid);
  const ImageView& input = p.input;
  const int last = input.channels - 1;
  Stager<S> stager(p, tile, p.masked ? last + 1 : last, shared.terms);
  tile.x += p.corner.x;
  tile.y += p.corner.y;

  // Each channel's divisor is known before it: the mask comes first, then alpha, then the colours.
  uint32_t divisors[ColumnSums<S>::kCount];
#pragma unroll
  for (uint32_t& divisor : divisors) divisor = static_cast<uint32_t>(p.divisor);
  for (int channel = p.masked ? last + 1 : last; channel >= 0; --channel) {
    const ColumnSums<S> sums = SumChannel<S>(p, words, tile.height, stager, shared);
    const auto write = [&](auto result_of) {
#pragma unroll
      for (int i = 0; i < ColumnSums<S>::kCount; ++i) {
        const Point at = ColumnSums<S>::Place(i);
        reinterpret_cast<Sample*>(shared.out[at.y])[at.x * input.channels + channel] = result_of(i);
      }
    };
    if constexpr (!kWeighted) {
      constexpr Sum kGaussians = Sum{1} << 32;
      p.divisor == kGaussians ? write([&](int i) { return (sums[i] + kGaussians / 2) >> 32; })
                              : write([&](int i) { return SmallQuotient(sums[i], p.divisor); });
    } else if (channel <= last) {
      write([&](int i) { return SmallQuotient<Sum>(sums[i], divisors[i]); });
    }
    if (kWeighted && (channel > last || (channel == last && p.weigh_by_alpha))) {
      // Where a divisor is 0, so are the sums that it divides.
#pragma unroll
      for (int i = 0; i < ColumnSums<S>::kCount; ++i)
        divisors[i] = max(static_cast<uint32_t>(sums[i]), 1U);
    }
  }
  __syncthreads();
  for (int y = threadIdx.x / 16; y < tile.height; y += kThreads / 16) {
    uint8_t* row =
        p.output + int64_t{tile.y + y} * input.pitch_bytes + tile.x * input.pixel_bytes();
    for (int x = threadIdx.x % 16 * 16; x < tile.width * input.pixel_bytes(); x += 256) {
      *reinterpret_cast<uint4*>(row + x) = *reinterpret_cast<const uint4*>(&shared.out[y][x]);
    }
  }
#endif
}

template <typename S>
void Add(std::vector<BlurVariant>& variants, const char* name, BlurFamily family) {
  variants.push_back({{.name = name + ShapeName({kTileSide, kTileSide}),
                       .kernel = PlanesBlur<S>,
                       .block = {kThreads, 1},
                       .tile = {kTileSide, kTileSide},
                       .dynamic_shared_bytes = sizeof(typename S::Shared),
                       .min_architecture = 80},
                      family});
}

}  // namespace

void AddPlanesVariants(std::vector<BlurVariant>& variants) {
  Add<Shape<uint8_t, 2>>(variants, "planes_weighted_", BlurFamily::kPlanesOneWeight);
  Add<Shape<uint8_t, 3>>(variants, "planes_alpha_mask_", BlurFamily::kPlanesTwoWeights);
  Add<Shape<uint16_t, 2>>(variants, "planes_deep_", BlurFamily::kPlanesDeep);
}

}  // namespace gridfill
