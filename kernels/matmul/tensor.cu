// Products on tensor cores, of TF32, F16 or BF16, summed in F32. Every tile shape feeds them the
// same terms in the same groups, so the bits are the same.
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"
#include "kernels/matmul/params.h"
#include "kernels/matmul/variants.h"

namespace gridfill {
namespace {

constexpr int kSlabBytes = 64;  // of each row of a: two instructions' worth
constexpr int kStages = 4;

template <ProductFamily kKind, int kTileM, int kTileN, int kRowsPerWarp, int kColsPerWarp>
struct Shape {
  static constexpr ProductFamily kFamily = kKind;
  static constexpr int kM = kTileM, kN = kTileN, kWarpM = kRowsPerWarp, kWarpN = kColsPerWarp;
  static constexpr int kElementBytes = kFamily == ProductFamily::kTf32 ? 4 : 2;
  static constexpr int kK = kSlabBytes / kElementBytes;
  static constexpr int kThreads = kM / kWarpM * (kN / kWarpN) * 32;

  struct Slab {  // padded against bank conflicts
    alignas(16) uint8_t a[kM][kSlabBytes + 16];
    alignas(16) uint8_t b[kK][(kN + 8) * kElementBytes];
  };
};

#if __CUDA_ARCH__ >= 800

// Starts to copy `kRows` rows of `kRowBytes` from a corner of `matrix`, with zeros past its edges.
template <int kThreads, int kRowBytes, int kRows, int kPitch>
__device__ void StagePart(uint8_t (&to)[kRows][kPitch], const MatrixView& matrix, int first_row,
                          int first_byte, int row_bytes) {
  constexpr int kLanes = kRowBytes / 16;
  static_assert(kRows * kLanes % kThreads == 0);
  const int at = threadIdx.x % kLanes * 16;
  const int valid_bytes = max(min(row_bytes - first_byte - at, 16), 0);
#pragma unroll
  for (int i = 0; i < kRows; i += kThreads / kLanes) {
    const int row = i + threadIdx.x / kLanes;
    const bool inside = valid_bytes > 0 && first_row + row < matrix.rows;
    CopyAsync16(SharedAddress(&to[row][at]),
                inside ? matrix.Row(first_row + row) + first_byte + at : matrix.data,
                inside ? valid_bytes : 0);
  }
}

template <ProductFamily kFamily>
__device__ __forceinline__ void Mma(float (&sum)[4], const uint32_t (&a)[4], const uint32_t* b) {
  if constexpr (kFamily == ProductFamily::kTf32) MmaTf32(sum, a, b[0], b[1]);
  if constexpr (kFamily == ProductFamily::kF16) MmaF16(sum, a, b[0], b[1]);
  if constexpr (kFamily == ProductFamily::kBf16) MmaBf16(sum, a, b[0], b[1]);
}

template <typename S>
__device__ void MultiplySlab(const typename S::Slab& slab, int warp_row, int warp_col,
                             float (&sums)[S::kWarpM / 16][S::kWarpN / 8][4]) {
  constexpr bool kTf32 = S::kFamily == ProductFamily::kTf32;
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    uint32_t b[S::kWarpN / 16][4];
#pragma unroll
    for (int j = 0; j < S::kWarpN / 16; ++j) {
      if constexpr (kTf32) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const auto* row =
              reinterpret_cast<const uint32_t*>(slab.b[8 * half + i % 2 * 4 + lane % 4]);
          b[j][i] = RoundToTf32(row[warp_col + 16 * j + i / 2 * 8 + lane / 4]);
        }
      } else {
        LoadMatricesTransposed(
            b[j],
            SharedAddress(&slab.b[16 * half + lane % 16][2 * (warp_col + 16 * j + lane / 16 * 8)]));
      }
    }
#pragma unroll
    for (int i = 0; i < S::kWarpM / 16; ++i) {
      uint32_t a[4];
      LoadMatrices(
          a, SharedAddress(&slab.a[warp_row + 16 * i + lane % 16][32 * half + lane / 16 * 16]));
      if constexpr (kTf32) {
#pragma unroll
        for (uint32_t& value : a) value = RoundToTf32(value);
      }
#pragma unroll
      for (int j = 0; j < S::kWarpN / 8; ++j) Mma<S::kFamily>(sums[i][j], a, &b[j / 2][j % 2 * 2]);
    }
  }
}

#endif

template <typename S>
__global__ void __launch_bounds__(S::kThreads, 512 / S::kThreads) TensorProduct(Grid grid) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 memory[];
  auto* slabs = reinterpret_cast<typename S::Slab*>(memory);
  const auto block = ThisBlock<ProductParams>(grid);
  const ProductParams& p = block.params;
  const Rect tile = block.tile;
  const int steps = CeilDiv(p.a.cols, S::kK);
  const auto stage = [&](int step) {
    if (step < steps) {
      typename S::Slab& slab = slabs[step % kStages];
      StagePart<S::kThreads, kSlabBytes>(slab.a, p.a, tile.y, step * kSlabBytes,
                                         p.a.cols * S::kElementBytes);
      StagePart<S::kThreads, S::kN * S::kElementBytes>(
          slab.b, p.b, step * S::kK, tile.x * S::kElementBytes, p.b.cols * S::kElementBytes);
    }
    CommitCopies();
  };
  const int warp_row = threadIdx.x / 32 / (S::kN / S::kWarpN) * S::kWarpM;
  const int warp_col = threadIdx.x / 32 % (S::kN / S::kWarpN) * S::kWarpN;

  float sums[S::kWarpM / 16][S::kWarpN / 8][4] = {};
  for (int step = 0; step < kStages - 1; ++step) stage(step);
  for (int step = 0; step < steps; ++step) {
    WaitForCopies<kStages - 2>();
    __syncthreads();
    stage(step + kStages - 1);
    if (warp_row < tile.height && warp_col < tile.width) {
      MultiplySlab<S>(slabs[step % kStages], warp_row, warp_col, sums);
    }
  }

#pragma unroll
  for (int i = 0; i < S::kWarpM / 8; ++i) {
    const int y = warp_row + 8 * i + threadIdx.x % 32 / 4;
#pragma unroll
    for (int j = 0; j < S::kWarpN / 8; ++j) {
      const int x = warp_col + 8 * j + threadIdx.x % 4 * 2;
      if (y >= tile.height || x >= tile.width) continue;
      const float* pair = &sums[i / 2][j][i % 2 * 2];
      *reinterpret_cast<float2*>(p.c.Row<float>(tile.y + y) + tile.x + x) = {pair[0], pair[1]};
    }
  }
#endif
}

template <typename S>
void Add(std::vector<ProductVariant>& variants, const std::string& prefix) {
  variants.push_back({{.name = prefix + ShapeName({S::kM, S::kN}),
                       .kernel = TensorProduct<S>,
                       .block = {S::kThreads, 1},
                       .tile = {S::kN, S::kM},
                       .dynamic_shared_bytes = kStages * sizeof(typename S::Slab),
                       .min_architecture = 80,
                       .family = prefix},
                      S::kFamily});
}

template <ProductFamily kFamily>
void AddFamily(std::vector<ProductVariant>& variants, const std::string& prefix) {
  Add<Shape<kFamily, 64, 64, 32, 32>>(variants, prefix);
  Add<Shape<kFamily, 128, 64, 64, 32>>(variants, prefix);
  Add<Shape<kFamily, 128, 128, 64, 32>>(variants, prefix);
}

}  // namespace

void AddTensorProductVariants(std::vector<ProductVariant>& variants) {
  AddFamily<ProductFamily::kTf32>(variants, "tf32_");
  AddFamily<ProductFamily::kF16>(variants, "f16_");
  AddFamily<ProductFamily::kBf16>(variants, "bf16_");
}

}  // namespace gridfill
