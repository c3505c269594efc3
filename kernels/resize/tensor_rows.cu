// The pass along rows, on tensor cores. One product applies one byte of the weights: it takes 16
// outputs' weights for 16 inputs, and those inputs of one channel in 8 rows.
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"
#include "kernels/resize/groups.cuh"
#include "kernels/resize/resample.h"

namespace gridfill {

// A warp makes 16 outputs in kOctets times 8 rows. A block has kAcross by kDown warps, and works
// down its tile kHeight rows at a time.
template <int kAcross, int kDown, int kOctets>
struct TensorRowShape {
  static constexpr int kThreads = 32 * kAcross * kDown, kWarpsAcross = kAcross,
                       kWarpOctets = kOctets;
  static constexpr int kWidth = 16 * kAcross, kHeight = 8 * kOctets * kDown;
  // Wider inputs are staged in turns.
  static constexpr int kStagedGroups = 16 * kAcross;
  // In vectors of 16 bytes. The odd one keeps the 8 rows of a product on different banks.
  static constexpr int Pitch(int channels) { return kStagedGroups * channels / 4 + 1; }

  // Vectors of any number of channels fit.
  struct Shared {
    uint4 staged[2][kHeight * (kStagedGroups + 1)];  // one is read while the other arrives
    uint4 results[kHeight * (kWidth / 4 + 1)];
  };
};

namespace {

#if __CUDA_ARCH__ >= 800

template <typename S, int kChannels>
class Tile {
 public:
  __device__ Tile(const ResampleParams& p, const uint4* table, Rect tile,
                  typename S::Shared& shared)
      : p_(p), table_(table), tile_(tile), shared_(shared) {}

  __device__ __forceinline__ void Run() {
    const int warp = threadIdx.x / 32, left = warp % S::kWarpsAcross * 16;
    const int top = warp / S::kWarpsAcross * 8 * S::kWarpOctets;
    const int end = End(S::kWidth - 1), own_first = First(left),
              own_end = left < tile_.width ? End(left + 15) : 0;
    const int columns[] = {Column(left + lane_ / 4), Column(left + lane_ / 4 + 8)};
    const uint4 heads[] = {__ldg(table_ + columns[0]), __ldg(table_ + columns[1])};
    const int begin = First(0);
    Stage(0, begin, end, shared_.staged[0]);
    for (int y = 0, turn = 0; y < tile_.height; y += S::kHeight) {
      Sums sums = {};
      for (int first = begin; first < end; first += S::kStagedGroups, turn ^= 1) {
        const int next = first + S::kStagedGroups;
        Stage(next < end ? y : y + S::kHeight, next < end ? next : begin, end,
              shared_.staged[turn ^ 1]);
        WaitForCopies<1>();
        __syncthreads();
        for (int step = max(own_first, first); step < min(own_end, next); step += 4) {
          const int group = step + lane_ % 4;
          Multiply(Weights(heads[0], columns[0], group), Weights(heads[1], columns[1], group),
                   shared_.staged[turn] + top * kPitch, group - first, sums);
        }
        __syncthreads();
      }
      Store(sums, left, top, y);
    }
  }

 private:
  static constexpr int kPitch = S::Pitch(kChannels);
  using Sums = int[S::kWarpOctets][kChannels][3][4];

  __device__ int Column(int x) const { return tile_.x + min(x, tile_.width - 1); }
  // The groups that an output reads, from a multiple of four.
  __device__ int First(int x) const { return static_cast<int>(__ldg(table_ + Column(x)).x) & ~3; }
  __device__ int End(int x) const {
    const uint4 head = __ldg(table_ + Column(x));
    return static_cast<int>(head.x + head.y);
  }

  __device__ uint4 Weights(uint4 head, int column, int group) const {
    const uint32_t index = group - head.x;
    return index < head.y ? __ldg(table_ + (1 + index) * p_.output.width + column) : uint4();
  }

  // What it leaves out meets only weights of 0.
  __device__ __forceinline__ void Stage(int y, int first, int end, uint4* staged) const {
    const int start = first * kChannels / 4;
    const int count =
        min(min(CeilDiv(end * kChannels, 4), p_.input.pitch_bytes / 16) - start, kPitch - 1);
    for (int row = threadIdx.x / 16; row < min(tile_.height - y, S::kHeight);
         row += S::kThreads / 16) {
      const uint4* from =
          p_.input.Row<uint4>(p_.origin.y + tile_.y + p_.row_shift + y + row) + start;
      for (int i = threadIdx.x % 16; i < count; i += 16)
        CopyAsync16(SharedAddress(staged + row * kPitch + i), from + i);
    }
    CommitCopies();
  }

  __device__ __forceinline__ void Multiply(uint4 near, uint4 far, const uint4* rows, int group,
                                           Sums& sums) const {
#pragma unroll
    for (int octet = 0; octet < S::kWarpOctets; ++octet) {
      const auto* row = reinterpret_cast<const uint32_t*>(rows + (8 * octet + lane_ / 4) * kPitch);
      uint32_t words[kChannels], planes[kChannels];
#pragma unroll
      for (int i = 0; i < kChannels; ++i) words[i] = row[group * kChannels + i];
      SplitChannels(words, planes);
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        MmaS8U8(sums[octet][c][0], near.x, far.x, planes[c]);
        MmaS8U8(sums[octet][c][1], near.y, far.y, planes[c]);
        MmaS8U8(sums[octet][c][2], near.z, far.z, planes[c]);
      }
    }
  }

  // The results pass through shared memory, so that they leave as whole vectors.
  __device__ __forceinline__ void Store(const Sums& sums, int left, int top, int y) const {
    constexpr int kVectors = S::kWidth * kChannels / 16;
#pragma unroll
    for (int i = 0; i < 4 * S::kWarpOctets; ++i) {
      const int row = top + i / 4 * 8 + lane_ % 4 * 2 + i % 2, x = left + lane_ / 4 + i / 2 % 2 * 8;
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        const auto& parts = sums[i / 4][c];
        reinterpret_cast<uint8_t*>(shared_.results + row * (kVectors + 1))[x * kChannels + c] =
            ByteSums::Round(parts[0][i % 4] + (parts[1][i % 4] << 8) + (parts[2][i % 4] << 16));
      }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < kVectors * min(tile_.height - y, S::kHeight); i += S::kThreads) {
      const int row = i / kVectors, at = i % kVectors;
      if (16 * at < tile_.width * kChannels)
        p_.output.Row<uint4>(p_.origin.y + tile_.y + y + row)[tile_.x * kChannels / 16 + at] =
            shared_.results[row * (kVectors + 1) + at];
    }
  }

  const ResampleParams& p_;
  const uint4* const table_;
  const Rect tile_;
  typename S::Shared& shared_;
  const int lane_ = threadIdx.x % 32;
};

#endif

template <typename S>
__global__ void __launch_bounds__(S::kThreads, (S::kWarpOctets == 1 ? 768 : 512) / S::kThreads)
    TensorRows(Grid grid) {
#if __CUDA_ARCH__ >= 800
  __shared__ typename S::Shared shared;
  const auto block = ThisBlock<ResampleParams>(grid);
  WithChannels<uint8_t>(block.params.input.channels, [&](auto type) {
    Tile<S, decltype(type)::kChannels>(
        block.params, reinterpret_cast<const uint4*>(block.constants), block.tile, shared)
        .Run();
  });
#endif
}

template <typename S>
Variant VariantOf() {
  return {
      .name =
          "resample_mma_" + ShapeName({S::kWidth, S::kHeight}) + "_" + ShapeName({S::kThreads, 1}),
      .kernel = TensorRows<S>,
      .block = {S::kThreads, 1},
      .tile = {S::kWidth, 128},  // tall, as finding its work takes a block longer than 16 rows do
      .min_tile_height = S::kHeight,
      .min_architecture = 80};
}

}  // namespace

std::vector<Variant> TensorRowVariants() {
  return {VariantOf<TensorRowShape<4, 1, 2>>(), VariantOf<TensorRowShape<4, 2, 1>>(),
          VariantOf<TensorRowShape<4, 1, 1>>()};
}

}  // namespace gridfill
