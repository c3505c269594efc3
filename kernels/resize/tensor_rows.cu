// The pass along rows, on tensor cores. A warp makes 8 outputs in each of 16 rows at a time.
#include "kernels/grid/block.cuh"
#include "kernels/resize/groups.cuh"
#include "kernels/resize/resample.h"

namespace gridfill {

template <int kWarps>
struct TensorRowShape {
  static constexpr int kThreads = 32 * kWarps, kWidth = 8 * kWarps, kHeight = 16;
  // Wider inputs are staged in turns.
  static constexpr int kStagedGroups = kWidth;
  // In vectors of 16 bytes. A warp may read up to 8 groups past those that are staged. The odd
  // vector keeps 8 rows on different banks.
  static constexpr int Pitch(int channels) { return (kStagedGroups + 8) * channels / 4 + 1; }

  // Vectors of any number of channels fit.
  struct Shared {
    uint4 staged[2][kHeight * (kStagedGroups + 9)];  // one is read while the other arrives
    uint4 results[2][kHeight * (kWidth / 4 + 1)];
  };
};

namespace {

#if __CUDA_ARCH__ >= 800

template <typename S, int kChannels>
class Tile {
 public:
  __device__ Tile(const ResampleParams& p, const uint32_t* table, Rect tile,
                  typename S::Shared& shared)
      : p_(p), table_(table), tile_(tile), shared_(shared) {}

  __device__ __forceinline__ void Run() {
    const int left = threadIdx.x / 32 * 8;
    const PackedWeights weights = WeightsOf(left + lane_ / 4);
    const int own_first = WeightsOf(left).first();
    const int own_end = left < tile_.width ? WeightsOf(left + 7).end() : 0;
    const int begin = WeightsOf(0).first() & ~3, end = WeightsOf(S::kWidth - 1).end();
    Stage(0, begin, end, shared_.staged[0]);
#pragma unroll 1
    for (int y = 0, turn = 0; y < tile_.height; y += S::kHeight) {
      TensorSums sums[kChannels];
#pragma unroll 1
      for (int first = begin; first < end; first += S::kStagedGroups, turn ^= 1) {
        const int next = first + S::kStagedGroups, stop = min(own_end, next);
        WaitForCopies<0>();
        __syncthreads();
        if (first == begin && y > 0) WriteRows(y - S::kHeight);
        Stage(next < end ? y : y + S::kHeight, next < end ? next : begin, end,
              shared_.staged[turn ^ 1]);
#pragma unroll 1
        for (int step = max(own_first, first); step < stop; step += 8) {
          const int group = step + lane_ % 4;
          Multiply(weights.Of(group, stop), weights.Of(group + 4, stop), shared_.staged[turn],
                   group - first, sums);
        }
      }
      Gather(sums, left, y);
    }
    __syncthreads();
    WriteRows((tile_.height - 1) / S::kHeight * S::kHeight);
  }

 private:
  static constexpr int kPitch = S::Pitch(kChannels);
  static constexpr int kResultVectors = S::kWidth * kChannels / 16;
  static constexpr int kRowThreads = S::kThreads / S::kHeight;
  static_assert(kResultVectors <= kRowThreads);

  __device__ PackedWeights WeightsOf(int x) const {
    return {table_, p_.output.width, tile_.x + min(x, tile_.width - 1)};
  }

  // What it leaves out meets only weights of 0.
  __device__ __forceinline__ void Stage(int y, int first, int end, uint4* staged) const {
    const int start = first * kChannels / 4 + part_;
    const int count = min(CeilDiv(end * kChannels, 4), p_.input.pitch_bytes / 16) - start;
    const uint4* from =
        p_.input.Row<uint4>(p_.origin.y + tile_.y + p_.row_shift + y + row_) + start;
    const uint32_t to = SharedAddress(staged + row_ * kPitch + part_);
#pragma unroll
    for (int i = 0; i < S::kStagedGroups * kChannels / 4; i += kRowThreads) {
      if (i < count && y + row_ < tile_.height) CopyAsync16(to + 16 * i, from + i);
    }
    CommitCopies();
  }

  __device__ __forceinline__ void Multiply(uint4 near, uint4 far, const uint4* staged, int group,
                                           TensorSums (&sums)[kChannels]) const {
    const uint32_t* own =
        reinterpret_cast<const uint32_t*>(staged + lane_ / 4 * kPitch) + group * kChannels;
    uint32_t planes[4][kChannels];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      uint32_t words[kChannels];
#pragma unroll
      for (int j = 0; j < kChannels; ++j)
        words[j] = own[i % 2 * 32 * kPitch + i / 2 * 4 * kChannels + j];
      SplitChannels(words, planes[i]);
    }
#pragma unroll
    for (int c = 0; c < kChannels; ++c)
      sums[c].Add({planes[0][c], planes[1][c], planes[2][c], planes[3][c]}, near, far);
  }

  // The results pass through shared memory, so that they leave as whole vectors.
  __device__ uint4* ResultRow(int y, int row) const {
    return shared_.results[y / S::kHeight % 2] + row * (kResultVectors + 1);
  }

  __device__ __forceinline__ void Gather(const TensorSums (&sums)[kChannels], int left,
                                         int y) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      auto* pairs = reinterpret_cast<uint16_t*>(ResultRow(y, 8 * half + lane_ / 4)) +
                    (left / 2 + lane_ % 4) * kChannels;
      const auto sample = [&](int i) { return sums[i % kChannels][2 * half + i / kChannels]; };
#pragma unroll
      for (int i = 0; i < kChannels; ++i)
        pairs[i] = PackClamped(sample(2 * i), sample(2 * i + 1), 0);
    }
  }

  __device__ __forceinline__ void WriteRows(int y) const {
    if (y + row_ >= tile_.height || 16 * part_ >= tile_.width * kChannels) return;
    p_.output.Row<uint4>(p_.origin.y + tile_.y + y + row_)[tile_.x * kChannels / 16 + part_] =
        ResultRow(y, row_)[part_];
  }

  const ResampleParams& p_;
  const uint32_t* const table_;
  const Rect tile_;
  typename S::Shared& shared_;
  const int lane_ = threadIdx.x % 32;
  // Where it copies.
  const int row_ = threadIdx.x / kRowThreads, part_ = threadIdx.x % kRowThreads;
};

#endif

template <typename S>
__global__ void __launch_bounds__(S::kThreads, 768 / S::kThreads) TensorRows(Grid grid) {
#if __CUDA_ARCH__ >= 800
  __shared__ typename S::Shared shared;
  const auto block = ThisBlock<ResampleParams>(grid);
  WithChannels<uint8_t>(block.params.input.channels, [&](auto type) {
    Tile<S, decltype(type)::kChannels>(block.params, block.constants, block.tile, shared).Run();
  });
#endif
}

template <typename S>
Variant VariantOf() {
  return {
      .name = "resample_mma_rows_" + ShapeName({S::kWidth, S::kHeight}),
      .kernel = TensorRows<S>,
      .block = {S::kThreads, 1},
      .tile = {S::kWidth, 272},  // tall, as finding its work takes a block longer than 16 rows do
      .min_tile_height = S::kHeight,
      .min_architecture = 80};
}

}  // namespace

std::vector<Variant> TensorRowVariants() {
  return {VariantOf<TensorRowShape<4>>(), VariantOf<TensorRowShape<8>>()};
}

}  // namespace gridfill
