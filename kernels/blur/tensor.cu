// An exact separable blur on INT8 tensor cores.
//
// Each pass is a product with a banded matrix of taps. A block walks down a strip, 32 rows a step,
// and each warp owns 32 bytes of it. The row pass's 16-bit sums never leave registers: they are
// split into high and low bytes, which the column pass multiplies in turn.
#include <string>

#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

constexpr int kRows = kTensorStepRows;

template <int kWarpCount, int kReachSteps, int kStageCount>
struct Shape {
  static constexpr int kWarps = kWarpCount;
  static constexpr int kReach = kReachSteps;
  static constexpr int kStages = kStageCount;
  static constexpr int kThreads = 32 * kWarps;
  static constexpr int kStripBytes = 32 * kWarps;
  static constexpr int kMaxHaloBytes = 16 * kTensorHaloChoices * kReach;
  // Pitches are odd multiples of 16 bytes, which spreads eight rows over all banks.
  static constexpr int kInPitch = kStripBytes + 2 * kMaxHaloBytes + 16;
  static constexpr int kOutPitch = kStripBytes + 16;
  // Threads copy whole 128-byte lines: this many side by side, on this many rows at once.
  static constexpr int kCopyLanes = kWarps < 8 ? 8 : kWarps;
  static constexpr int kCopyRows = kThreads / kCopyLanes;

  struct Shared {
    alignas(16) uint8_t in[kStages][kRows][kInPitch];
    alignas(16) uint8_t out[2][kRows][kOutPitch];
    // For each staged byte beyond the image's sides, the byte of its row that it stands for.
    int patch_sources[2 * kMaxHaloBytes];
  };
};

#if __CUDA_ARCH__ >= 800

// Moves a strip's rows between global and shared memory, and resolves the borders.
template <typename S, int kHaloChunks>
class Strip {
 public:
  __device__ Strip(const FusedParams& params, Rect tile, typename S::Shared& shared)
      : p_(params),
        shared_(shared),
        x_(params.x_bytes + tile.x),
        y_(params.y + tile.y),
        width_(tile.width),
        height_(tile.height) {
    const int radius_bytes = p_.radius_x * p_.input.channels;
    left_patches_ = max(radius_bytes - x_, 0);
    patches_ = left_patches_ + max(x_ + width_ + radius_bytes - p_.input.row_bytes(), 0);
    const int channels = p_.input.channels;
    for (int i = threadIdx.x; i < patches_; i += S::kThreads) {
      const int shifted = PatchByte(i) + radius_bytes;
      const int pixel = BorderIndex(shifted / channels - p_.radius_x, p_.input.width, p_.border);
      shared_.patch_sources[i] = pixel * channels + shifted % channels;
    }
  }

  __device__ bool at_edge() const { return patches_ > 0; }

  // Starts to copy a step's rows. Those that no tap reaches keep whatever was there.
  __device__ void Stage(int step, int slot) const {
    const int lane = threadIdx.x % S::kCopyLanes;
    const int row_bytes = p_.input.row_bytes();
#pragma unroll
    for (int pass = 0; pass < kRows / S::kCopyRows; ++pass) {
      const int row = pass * S::kCopyRows + threadIdx.x / S::kCopyLanes;
      const int offset = RowOffset(step, row);
      if (offset < -p_.radius_y || offset >= height_ + p_.radius_y) continue;
      const int source = BorderIndex(y_ + offset, p_.input.height, p_.border);
      uint8_t* to = shared_.in[slot][row] + kHaloBytes;
      if (source < 0) {
        const uint32_t word = p_.border_word;
        for (int at = 16 * lane - kHaloBytes; at < S::kStripBytes + kHaloBytes;
             at += 16 * S::kCopyLanes) {
          *reinterpret_cast<uint4*>(to + at) = {word, word, word, word};
        }
        continue;
      }
      const uint8_t* from = p_.input.Row(source) + x_;
      const uint32_t address = SharedAddress(to);
#pragma unroll
      for (int i = 0; i < S::kStripBytes / 16; i += S::kCopyLanes) {
        const int at = 16 * (i + lane);
        if (x_ + at < row_bytes) CopyAsync16(address + at, from + at);
      }
#pragma unroll
      for (int i = 0; i < 2 * kHaloChunks; i += S::kCopyLanes) {
        const int chunk = i + lane;
        const int at = 16 * chunk - kHaloBytes + (chunk < kHaloChunks ? 0 : S::kStripBytes);
        if (chunk < 2 * kHaloChunks && x_ + at >= 0 && x_ + at < row_bytes) {
          CopyAsync16(address + at, from + at);
        }
      }
    }
  }

  // Fills in the bytes beyond the sides, once a step has arrived. Only WRAP looks further than the
  // window does, so the other borders find their sources in shared memory.
  __device__ void Patch(int step, int slot) const {
    const int first_row = threadIdx.x / 32;
    for (int i = threadIdx.x % 32; i < patches_; i += 32) {
      const int byte = PatchByte(i);
      const int source = shared_.patch_sources[i];
      uint8_t values[kRows / S::kWarps];
#pragma unroll
      for (int j = 0; j < kRows / S::kWarps; ++j) {
        const int row = first_row + j * S::kWarps;
        if (p_.border == Border::kConstant) {
          values[j] = p_.border_word >> 8 * (byte & 3);
        } else if (p_.border == Border::kWrap) {
          const int y = BorderIndex(y_ + RowOffset(step, row), p_.input.height, Border::kWrap);
          values[j] = p_.input.Row(y)[source];
        } else {
          // A source before the halo belongs to a channel that this tile has no output for.
          values[j] = shared_.in[slot][row][max(source - x_ + kHaloBytes, 0)];
        }
      }
#pragma unroll
      for (int j = 0; j < kRows / S::kWarps; ++j) {
        shared_.in[slot][first_row + j * S::kWarps][byte - x_ + kHaloBytes] = values[j];
      }
    }
  }

  // Writes out the rows that `step` finished.
  __device__ void Write(int step) const {
#pragma unroll
    for (int pass = 0; pass < kRows / S::kCopyRows; ++pass) {
      const int row = pass * S::kCopyRows + threadIdx.x / S::kCopyLanes;
      const int y = (step - S::kReach) * kRows + row;
      uint8_t* to = p_.output + int64_t{y_ + y} * p_.input.pitch_bytes + x_;
#pragma unroll
      for (int i = 0; i < S::kStripBytes / 16; i += S::kCopyLanes) {
        const int at = 16 * (i + threadIdx.x % S::kCopyLanes);
        if (y < height_ && at < width_) {
          __stcs(reinterpret_cast<uint4*>(to + at),
                 *reinterpret_cast<const uint4*>(shared_.out[step % 2][row] + at));
        }
      }
    }
  }

 private:
  static constexpr int kHaloBytes = 16 * kHaloChunks;

  // How far below the tile's top a staged row lies. The last row of a step is the last one that
  // its output needs.
  __device__ int RowOffset(int step, int row) const {
    return (step - S::kReach) * kRows + row + p_.radius_y;
  }
  __device__ int PatchByte(int i) const {
    return i - left_patches_ + (i < left_patches_ ? 0 : p_.input.row_bytes());
  }

  const FusedParams& p_;
  typename S::Shared& shared_;
  const int x_, y_, width_, height_;
  int left_patches_, patches_;
};

// One warp's arithmetic: two tiles of 16 bytes, side by side.
template <typename S, int kHaloChunks>
class WarpFilter {
 public:
  // Matrix row m stands for byte 2m, and row 8 + m for byte 2m + 1, so that a thread ends up with
  // neighbouring bytes. tensor_taps.h defines the words.
  __device__ explicit WarpFilter(const uint32_t* words) {
    const int group = threadIdx.x % 32 / 4;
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
    for (int i = 0; i < kColumnWords; ++i) column_taps_[i] = column[8 * i - 24];
  }

  // Filters 32 staged rows across, and pushes the sums onto the history. Chunk c is paired with
  // chunk c + kHaloChunks, so that both tiles use the same fragments of taps and of pixels.
  __device__ void RowPass(uint32_t staged) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int age = 0; age < S::kReach; ++age) history_[age] = history_[age + 1];
    uint32_t last[4];
    LoadMatrices(last, staged + lane * S::kInPitch + 16 * (2 * kHaloChunks + 1));
    const uint32_t pairs =
        staged + (lane % 8 + lane / 16 * 8) * S::kInPitch + lane / 8 % 2 * 16 * kHaloChunks;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      uint32_t sums[2][2][4] = {};  // [tile][8 rows]
#pragma unroll
      for (int c = 0; c <= kHaloChunks; ++c) {
        uint32_t pixels[4];
        LoadMatrices(pixels, pairs + 16 * half * S::kInPitch + 16 * c);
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

  // Filters the history downward into 32 rows at `out`.
  template <bool kDivide>
  __device__ void ColumnPass(uint32_t out, uint32_t divisor, uint32_t reciprocal) const {
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) {
      uint32_t packed[4];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        uint32_t sums[4] = {};
#pragma unroll
        for (int age = 0; age <= S::kReach; ++age) {
          MmaU8(sums, history_[age].high[tile], column_taps_[4 * age + 3 - j],
                column_taps_[4 * age + 5 - j]);
        }
#pragma unroll
        for (uint32_t& sum : sums) sum = sum * 256 + divisor / 2;
#pragma unroll
        for (int age = 0; age <= S::kReach; ++age) {
          MmaU8(sums, history_[age].low[tile], column_taps_[4 * age + 3 - j],
                column_taps_[4 * age + 5 - j]);
        }
        if (kDivide) {
#pragma unroll
          for (uint32_t& sum : sums) sum = DivideByReciprocal(sum, reciprocal);
        }
        constexpr uint32_t kResultBytes = kDivide ? 0x51 : 0x62;
        packed[j] = __byte_perm(__byte_perm(sums[0], sums[2], kResultBytes),
                                __byte_perm(sums[1], sums[3], kResultBytes), 0x5410);
      }
      StoreMatricesTransposed(out + 16 * tile, S::kOutPitch, packed, threadIdx.x % 32);
    }
  }

 private:
  static constexpr int kColumnWords = 4 * S::kReach + 6;
  struct StepSums {
    uint32_t high[2][4];
    uint32_t low[2][4];
  };

  uint32_t row_taps_[kHaloChunks][4];
  uint32_t last_row_taps_[2];
  uint32_t column_taps_[kColumnWords];
  StepSums history_[S::kReach + 1] = {};  // oldest first
};

template <typename S, int kHaloChunks>
__device__ __forceinline__ void BlurTile(const Block<FusedParams>& block,
                                         typename S::Shared& shared) {
  const FusedParams& p = block.params;
  const Strip<S, kHaloChunks> strip(p, block.tile, shared);
#pragma unroll 1
  for (int step = 0; step < S::kStages - 1; ++step) {
    strip.Stage(step, step);
    CommitCopies();
  }
  WarpFilter<S, kHaloChunks> filter(block.constants);
  const int warp_x = threadIdx.x / 32 * 32;
  const int steps = S::kReach + CeilDiv(block.tile.height, kRows);

  int slot = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    WaitForCopies<S::kStages - 2>();
    __syncthreads();
    strip.Stage(step + S::kStages - 1, slot == 0 ? S::kStages - 1 : slot - 1);
    CommitCopies();
    if (step > S::kReach) strip.Write(step - 1);
    if (strip.at_edge()) {
      strip.Patch(step, slot);
      __syncthreads();
    }
    if (warp_x < block.tile.width) {
      filter.RowPass(SharedAddress(shared.in[slot][0] + warp_x));
      if (step >= S::kReach) {
        const uint32_t out = SharedAddress(shared.out[step % 2][0] + warp_x);
        if (p.reciprocal == 0) {
          filter.template ColumnPass<false>(out, p.divisor, 0);
        } else {
          filter.template ColumnPass<true>(out, p.divisor, p.reciprocal);
        }
      }
    }
    slot = slot == S::kStages - 1 ? 0 : slot + 1;
  }
  __syncthreads();
  strip.Write(steps - 1);
}

#endif

template <typename S, int kBlocksPerSm>
__global__ void __launch_bounds__(S::kThreads, kBlocksPerSm) TensorBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(memory);
  const auto block = ThisBlock<FusedParams>(grid);
  const int radius_bytes = block.params.radius_x * block.params.input.channels;
  switch (TensorHaloChunks(radius_bytes, S::kReach) / S::kReach) {
    case 1:
      return BlurTile<S, S::kReach>(block, shared);
    case 2:
      return BlurTile<S, 2 * S::kReach>(block, shared);
    case 3:
      return BlurTile<S, 3 * S::kReach>(block, shared);
    default:
      return BlurTile<S, 4 * S::kReach>(block, shared);
  }
#endif
}

template <typename S, int kBlocksPerSm>
void Add(std::vector<BlurVariant>& variants, std::initializer_list<int> tile_heights) {
  for (const int height : tile_heights) {
    const Extent tile = {S::kStripBytes, height};
    variants.push_back(
        {{.name = "tensor_r" + std::to_string(16 * S::kReach) + "_" + ShapeName(tile),
          .kernel = TensorBlur<S, kBlocksPerSm>,
          .block = {S::kThreads, 1},
          .tile = tile,
          .min_tile_height = kRows,
          .dynamic_shared_bytes = sizeof(typename S::Shared),
          .min_architecture = 80},
         BlurFamily::kTensor,
         S::kReach});
  }
}

}  // namespace

void AddTensorVariants(std::vector<BlurVariant>& variants) {
  Add<Shape<4, 1, 3>, 5>(variants, {128, 256, 512});
  Add<Shape<8, 1, 4>, 2>(variants, {128, 256, 512});
  Add<Shape<4, 2, 3>, 3>(variants, {256, 512});
  Add<Shape<8, 2, 3>, 2>(variants, {256, 512});
  Add<Shape<4, 4, 3>, 2>(variants, {512, 2048});
  Add<Shape<8, 4, 3>, 1>(variants, {512, 2048});
}

}  // namespace gridfill
