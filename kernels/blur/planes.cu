// Blurs terms of two bytes in one launch, on INT8 tensor cores: 8-bit samples that alpha or a mask
// weighs, and 16-bit ones under a Gaussian. It gives the bytes of weighted.cu and two_pass.cu.
//
// A number is the sum of its bytes times powers of 256. So each plane of bytes is multiplied by a
// banded matrix of taps alone, and the products are shifted and added. A block walks down a strip,
// 32 rows a step. All threads write the step's planes, each warp filters 16 columns of one channel,
// and all threads divide the sums. The row sums of earlier steps stay in registers.
#include <string>

#include "kernels/blur/params.h"
#include "kernels/blur/planes_pixels.cuh"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"

namespace gridfill {
namespace {

#if __CUDA_ARCH__ >= 800

// Fills in each lane's part of the banded matrices. Across, matrix rows stand for columns in the
// order that leaves each thread with four neighbours after the pass down.
template <typename S>
__device__ __forceinline__ void WriteTaps(const PlanesParams& p, const uint32_t* weights,
                                          typename S::Shared& shared) {
  constexpr int kAcross = S::kReach + 1;
  for (int i = threadIdx.x; i < 3 * kAcross * 128; i += S::kThreads) {
    const int word = i % 4, member = i / 4 % 4, group = i / 16 % 8, matrix = i / 128;
    const bool across = matrix < kAcross;
    const int radius = across ? p.radius_x : p.radius_y;
    const uint32_t* centre = weights + (across ? radius : 2 * p.radius_x + 1 + radius);
    const int first =
        16 * (word / 2) - S::kHalo +
        (across ? 32 * matrix + 4 * member - (group / 2 * 4 + word % 2 * 2 + group % 2)
                : 16 * (matrix - kAcross - 1) + 2 * member - (group + word % 2 * 8));
    uint32_t taps[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int offset = first + (across ? k : k / 2 * 8 + k % 2);
      taps[k] = abs(offset) <= radius ? centre[offset] : 0;
    }
    const uint4 bytes = TransposedBytes(taps);
#pragma unroll
    for (int t = 0; t < S::kTapBytes; ++t)
      reinterpret_cast<uint32_t*>(shared.taps[t])[i] = (&bytes.x)[t];
  }
}

// One warp's arithmetic.
template <typename S>
class WarpFilter {
 public:
  __device__ WarpFilter(int channel, int column, typename S::Shared& shared) : shared_(shared) {
    const int lane = threadIdx.x % 32;
    terms_ = Pinned(SharedAddress(
        &shared.terms[2 * channel][lane % 8 + lane / 16 * 8][column + lane / 8 % 2 * 16]));
    sums_ = Pinned(SharedAddress(&shared.sums[channel][lane / 4][column + lane % 4 * 4]));
  }

  // Filters the staged rows across, and pushes the bytes of their sums onto the history.
  __device__ __forceinline__ void RowPass() {
#pragma unroll
    for (int age = 0; age < S::kReach; ++age) history_[age] = history_[age + 1];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      uint32_t products[2][kSumBytes - 1][4] = {};  // [8 rows][power of 256]
#pragma unroll
      for (int chunk = 0; chunk <= S::kReach; ++chunk) {
#pragma unroll
        for (int b = 0; b < 2; ++b) {
          uint32_t terms[4];
          LoadMatrices(terms, terms_ + (b * S::kRows + 16 * half) * S::kTermsPitch + 32 * chunk);
#pragma unroll
          for (int t = 0; t < S::kTapBytes; ++t) {
            Multiply(products[0][b + t], t, chunk, terms[0], terms[1]);
            Multiply(products[1][b + t], t, chunk, terms[2], terms[3]);
          }
        }
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        uint32_t sums[4] = {};
#pragma unroll
        for (int i = 0; i < 4; ++i) {
#pragma unroll
          for (int b = 0; b < kSumBytes - 1; ++b)
            sums[i] += products[i / 2][b][2 * side + i % 2] << 8 * b;
        }
        const uint4 bytes = TransposedBytes(sums);
#pragma unroll
        for (int b = 0; b < kSumBytes; ++b)
          history_[S::kReach].bytes[side][b][half] = (&bytes.x)[b];
      }
    }
  }

  // Filters the history downward into 32 rows of sums.
  __device__ __forceinline__ void ColumnPass() const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      uint32_t sums[2][4];  // [8 rows][column]
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        uint32_t products[kSumBytes + S::kTapBytes - 1][4] = {};
#pragma unroll
        for (int age = 0; age <= S::kReach; ++age) {
#pragma unroll
          for (int t = 0; t < S::kTapBytes; ++t) {
#pragma unroll
            for (int b = 0; b < kSumBytes; ++b) {
              const uint32_t (&bytes)[2] = history_[age].bytes[side][b];
              Multiply(products[b + t], t, S::kReach + 2 + 2 * age - half, bytes[0], bytes[1]);
            }
          }
        }
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[i / 2][2 * side + i % 2] = Join(products, i);
      }
#pragma unroll
      for (int i = 0; i < 2; ++i)
        StoreShared16(sums_ + (16 * half + 8 * i) * sizeof shared_.sums[0][0], sums[i]);
    }
  }

 private:
  static constexpr int kSumBytes = 2 + S::kTapBytes;  // of a row sum
  struct StepSums {
    uint32_t bytes[2][kSumBytes][2];
  };

  __device__ __forceinline__ void Multiply(uint32_t (&sum)[4], int tap_byte, int matrix,
                                           uint32_t b0, uint32_t b1) const {
    const uint4 taps = shared_.taps[tap_byte][matrix][threadIdx.x % 32];
    MmaU8(sum, {taps.x, taps.y, taps.z, taps.w}, b0, b1);
  }

  __device__ static uint32_t Join(const uint32_t (&products)[3][4], int i) {
    return products[0][i] + (products[1][i] << 8) + (products[2][i] << 16);
  }
  // Taps of two bytes add up to 2^16 each way, so this can divide and round as it carries.
  __device__ static uint32_t Join(const uint32_t (&products)[5][4], int i) {
    uint32_t sum = products[0][i];
#pragma unroll
    for (int b = 1; b < 5; ++b) sum = (sum >> 8) + products[b][i] + (b == 3 ? 128 : 0);
    return sum;
  }

  const typename S::Shared& shared_;
  uint32_t terms_;
  uint32_t sums_;
  StepSums history_[S::kReach + 1] = {};  // oldest first
};

#endif

template <typename S, int kBlocksPerSm>
__global__ void __launch_bounds__(S::kThreads, kBlocksPerSm) PlanesBlur(Grid grid) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 memory[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(memory);
  const auto [p, weights, tile] = ThisBlock<PlanesParams, /*kTapers=*/true>(grid);
  if (threadIdx.x == 0) {
    shared.params = p;
    shared.tile = {p.origin.x + tile.x, p.origin.y + tile.y, tile.width, tile.height};
  }
  WriteTaps<S>(p, weights, shared);
  const int channel = threadIdx.x / 128, column = threadIdx.x / 32 % 4 * 16;
  const bool has_output =
      channel < p.input.image.channels + (p.mask.data != nullptr ? 1 : 0) && column < tile.width;
  WarpFilter<S> filter(channel, column, shared);
  const int steps = S::kReach + CeilDiv(tile.height, S::kRows);
#pragma unroll 1
  for (int step = 0; step <= steps; ++step) {
    __syncthreads();
    WithChannels<typename S::Sample>(shared.params.input.image.channels, [&](auto type) {
      const StripPixels<S, decltype(type)> pixels(shared);
      pixels.Stage(step, [&] {
        if (step > S::kReach) pixels.WriteResults(step - S::kReach - 1);
      });
    });
    __syncthreads();
    if (!has_output || step == steps) continue;
    filter.RowPass();
    if (step >= S::kReach) filter.ColumnPass();
  }
#endif
}

template <int kTapBytes, int kReach, int kBlocksPerSm = 1>
void Add(std::vector<BlurVariant>& variants) {
  using S = PlanesShape<kTapBytes, kReach>;
  const Extent tile = {S::kColumns, 1088};
  variants.push_back(
      {{.name = (kTapBytes == 1 ? "planes_r" : "planes_deep_r") + std::to_string(S::kHalo) + "_" +
                ShapeName(tile) + (kBlocksPerSm == 1 ? "" : "_paired"),
        .kernel = PlanesBlur<S, kBlocksPerSm>,
        .block = {S::kThreads, 1},
        .tile = tile,
        .min_tile_height = S::kRows,
        .last_tile_height = 2 * S::kRows * (kReach + 1),
        .dynamic_shared_bytes = sizeof(typename S::Shared),
        .min_architecture = 80},
       kTapBytes == 1 ? BlurFamily::kPlanes : BlurFamily::kPlanesDeep,
       kReach});
}

}  // namespace

void AddPlanesVariants(std::vector<BlurVariant>& variants) {
  Add<1, 1>(variants);
  Add<1, 1, 2>(variants);
  Add<1, 2>(variants);
  Add<1, 3>(variants);
  Add<1, 4>(variants);
  Add<2, 1>(variants);
  Add<2, 2>(variants);
  Add<2, 3>(variants);
}

}  // namespace gridfill
