// An exact separable blur on INT8 tensor cores.
//
// Each pass is a product with a banded matrix of taps. A block walks down a strip, 32 rows a step,
// and each warp owns 32 bytes of it. The row pass's 16-bit sums never leave registers: they are
// split into high and low bytes, which the column pass multiplies in turn.
#include <string>

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_strip.cuh"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

#if __CUDA_ARCH__ >= 800

// One warp's arithmetic: two tiles of 16 bytes, side by side.
template <typename S, int kHaloChunks>
class WarpFilter {
 public:
  // Matrix row m stands for byte 2m, and row 8 + m for byte 2m + 1, so that a thread ends up with
  // neighbouring bytes. tensor_taps.h defines the words.
  // `in` and `out` are the warp's corners in the first slots.
  __device__ WarpFilter(const uint32_t* words, uint32_t in, uint32_t out) {
    const int lane = threadIdx.x % 32;
    pairs_ =
        Pinned(in + (lane % 8 + lane / 16 * 8) * S::kInPitch + lane / 8 % 2 * 16 * kHaloChunks);
    last_chunks_ = Pinned(in + lane * S::kInPitch + 16 * (2 * kHaloChunks + 1));
    out_ = Pinned(out + TransposedStoreOffset(lane, S::kOutPitch));
    const int group = lane / 4;
    const int member = threadIdx.x % 4;
    const uint32_t* row = words + 15 + 4 * member - 2 * group;
#pragma unroll
    for (int c = 0; c < kHaloChunks; ++c) {
#pragma unroll
      for (int i = 0; i < 4; ++i) row_taps_[c][i] = row[16 * (c + i / 2 * kHaloChunks) - i % 2];
    }
    last_row_taps_[0] = row[32 * kHaloChunks];
    last_row_taps_[1] = row[32 * kHaloChunks - 1];
    const uint32_t* column = words + TensorRowWords(kHaloChunks) + 31 + 2 * member - group;
#pragma unroll
    for (int i = 0; i < kColumnPairs; ++i) {
      // Equal words are loaded apart, as an instruction needs its pair in neighbouring registers.
      column_taps_[i][0] = LoadAgain(column + 8 * i - 24);
      column_taps_[i][1] = LoadAgain(column + 8 * i - 8);
    }
  }

  // Filters 32 staged rows across, and pushes the sums onto the history. Chunk c is paired with
  // chunk c + kHaloChunks, so that both tiles use the same fragments of taps and of pixels.
  __device__ void RowPass(int slot) {
#pragma unroll
    for (int age = 0; age < S::kReach; ++age) history_[age] = history_[age + 1];
    uint32_t last[4];
    LoadMatrices(last, last_chunks_ + slot);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      uint32_t sums[2][2][4] = {};  // [tile][8 rows]
#pragma unroll
      for (int c = 0; c <= kHaloChunks; ++c) {
        uint32_t pixels[4];
        LoadMatrices(pixels, pairs_ + slot + 16 * half * S::kInPitch + 16 * c);
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          if (c < kHaloChunks) {
            MmaU8(sums[0][j], row_taps_[c], pixels[2 * j], pixels[2 * j + 1]);
          } else {
            MmaU8(sums[0][j], last_row_taps_, pixels[2 * j + 1]);
          }
          if (c > 0) {
            MmaU8(sums[1][j], row_taps_[c - 1], pixels[2 * j], pixels[2 * j + 1]);
          } else {
            MmaU8(sums[1][j], last_row_taps_, last[2 * half + j]);
          }
        }
      }
#pragma unroll
      for (int tile = 0; tile < 2; ++tile) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          const uint32_t upper =
              __byte_perm(sums[tile][0][2 * i], sums[tile][0][2 * i + 1], 0x5140);
          const uint32_t lower =
              __byte_perm(sums[tile][1][2 * i], sums[tile][1][2 * i + 1], 0x5140);
          history_[S::kReach].low[tile][2 * half + i] = __byte_perm(upper, lower, 0x5410);
          history_[S::kReach].high[tile][2 * half + i] = __byte_perm(upper, lower, 0x7632);
        }
      }
    }
  }

  // Filters the history downward into 32 rows.
  template <bool kDivide>
  __device__ void ColumnPass(int slot, uint32_t divisor, uint32_t reciprocal) const {
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) {
      uint32_t packed[4];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        uint32_t sums[4] = {};
#pragma unroll
        for (int age = 0; age <= S::kReach; ++age) {
          MmaU8(sums, history_[age].high[tile], column_taps_[4 * age + 3 - j][0],
                column_taps_[4 * age + 3 - j][1]);
        }
#pragma unroll
        for (uint32_t& sum : sums) sum = sum * 256 + divisor / 2;
#pragma unroll
        for (int age = 0; age <= S::kReach; ++age) {
          MmaU8(sums, history_[age].low[tile], column_taps_[4 * age + 3 - j][0],
                column_taps_[4 * age + 3 - j][1]);
        }
        if (kDivide) {
#pragma unroll
          for (uint32_t& sum : sums) sum = DivideByReciprocal(sum, reciprocal);
        }
        constexpr uint32_t kResultBytes = kDivide ? 0x51 : 0x62;
        packed[j] = __byte_perm(__byte_perm(sums[0], sums[2], kResultBytes),
                                __byte_perm(sums[1], sums[3], kResultBytes), 0x5410);
      }
      StoreMatricesTransposed(out_ + slot + 16 * tile, S::kOutPitch, packed);
    }
  }

 private:
  static constexpr int kColumnPairs = 4 * S::kReach + 4;
  struct StepSums {
    uint32_t high[2][4];
    uint32_t low[2][4];
  };

  uint32_t pairs_;
  uint32_t last_chunks_;
  uint32_t out_;
  uint32_t row_taps_[kHaloChunks][4];
  uint32_t last_row_taps_[2];
  uint32_t column_taps_[kColumnPairs][2];
  StepSums history_[S::kReach + 1] = {};  // oldest first
};

template <typename S, int kHaloChunks>
__device__ __forceinline__ void BlurTile(const uint32_t* tap_words, typename S::Shared& shared) {
  Strip<S, kHaloChunks> strip(shared);
#pragma unroll 1
  for (int step = 0; step < S::kStages - 1; ++step) {
    strip.Stage(step * S::kInSlotBytes);
    CommitCopies();
  }
  const int warp_x = threadIdx.x / 32 * 32;
  WarpFilter<S, kHaloChunks> filter(tap_words, SharedAddress(shared.in) + warp_x,
                                    SharedAddress(shared.out) + warp_x);
  const int steps = Pinned(S::kReach + CeilDiv(shared.tile.height, S::kRows));
  const bool has_output = warp_x < shared.tile.width;

  int in_slot = 0;
  int free_slot = (S::kStages - 1) * S::kInSlotBytes;
  int out_slot = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    WaitForCopies<S::kStages - 2>();
    __syncthreads();
    strip.Stage(free_slot);
    CommitCopies();
    if (step > S::kReach) strip.Write(out_slot);
    out_slot ^= S::kOutSlotBytes;
    if (strip.at_side()) {
      strip.Patch(step, in_slot);
      __syncthreads();
    }
    if (has_output) {
      const uint32_t reciprocal = shared.params.reciprocal;
      filter.RowPass(in_slot);
      if (step >= S::kReach) {
        reciprocal == 0
            ? filter.template ColumnPass<false>(out_slot, 65536, 0)
            : filter.template ColumnPass<true>(out_slot, shared.params.divisor, reciprocal);
      }
    }
    free_slot = in_slot;
    in_slot = in_slot == (S::kStages - 1) * S::kInSlotBytes ? 0 : in_slot + S::kInSlotBytes;
  }
  __syncthreads();
  strip.Write(out_slot);
}

#endif

template <typename S, int kBlocksPerSm>
__global__ void __launch_bounds__(S::kThreads, kBlocksPerSm) TensorBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(memory);
  const auto [params, tap_words, tile] = ThisBlock<FusedParams, /*kTapers=*/true>(grid);
  if (threadIdx.x == 0) {
    shared.params = params;
    shared.tile = {params.x_bytes + tile.x, params.y + tile.y, tile.width, tile.height};
  }
  __syncthreads();
  const int radius_bytes = params.radius_x * params.input.channels;
  const int halo_chunks = TensorHaloChunks(radius_bytes, S::kReach);
  if constexpr (S::kReach == 4) {
    if (halo_chunks == kTensorExtraHalo) return BlurTile<S, kTensorExtraHalo>(tap_words, shared);
  }
  switch (halo_chunks / S::kReach) {
    case 1:
      return BlurTile<S, S::kReach>(tap_words, shared);
    case 2:
      return BlurTile<S, 2 * S::kReach>(tap_words, shared);
    case 3:
      return BlurTile<S, 3 * S::kReach>(tap_words, shared);
    default:
      return BlurTile<S, 4 * S::kReach>(tap_words, shared);
  }
#endif
}

template <typename S, int kBlocksPerSm>
void Add(std::vector<BlurVariant>& variants, std::initializer_list<int> tile_heights) {
  const std::string family = "tensor_r" + std::to_string(16 * S::kReach) + "_";
  for (const int height : tile_heights) {
    const Extent tile = {S::kStripBytes, height};
    variants.push_back({{.name = family + ShapeName(tile),
                         .kernel = TensorBlur<S, kBlocksPerSm>,
                         .block = {S::kThreads, 1},
                         .tile = tile,
                         .min_tile_height = S::kRows,
                         .last_tile_height = 2 * S::kRows * (S::kReach + 1),
                         .dynamic_shared_bytes = sizeof(typename S::Shared),
                         .min_architecture = 80,
                         .family = family},
                        BlurFamily::kTensor,
                        S::kReach});
  }
}

}  // namespace

void AddTensorVariants(std::vector<BlurVariant>& variants) {
  // 1,080 rows nearly fill a whole number of each of these heights.
  Add<TensorShape<4, 1, 4>, 4>(variants, {544, 1088});
  Add<TensorShape<8, 1, 4>, 2>(variants, {384, 544, 1088});
  Add<TensorShape<4, 2, 3>, 3>(variants, {544, 1088});
  Add<TensorShape<4, 4, 3>, 2>(variants, {544, 1088});
  Add<TensorShape<8, 4, 3>, 1>(variants, {544, 1088});
}

}  // namespace gridfill
