// The full-precision product. Each result is one chain of fused multiply-adds in the order of k,
// whatever the tile's shape.
#include "kernels/grid/block.cuh"
#include "kernels/matmul/params.h"
#include "kernels/matmul/variants.h"

namespace gridfill {
namespace {

// A warp's lanes are 4 down by 8 across, and each holds kThreadM by kThreadN results in 4x4
// patches.
template <int kTileM, int kTileN, int kTileK, int kRowsPerThread, int kColsPerThread>
struct Shape {
  static constexpr int kM = kTileM, kN = kTileN, kK = kTileK;
  static constexpr int kThreadM = kRowsPerThread, kThreadN = kColsPerThread;
  static constexpr int kThreads = kM / kThreadM * (kN / kThreadN);
  static constexpr int kWarpsAcross = kN / (8 * kThreadN);
  static constexpr int kLoadsA = kM * kK / 4 / kThreads;
  static constexpr int kLoadsB = kN * kK / 4 / kThreads;
  static_assert(kLoadsA * kThreads * 4 == kM * kK && kLoadsB * kThreads * 4 == kN * kK);

  struct Slab {
    alignas(16) float a[kK][kM + 4];  // transposed, and padded against bank conflicts
    alignas(16) float b[kK][kN];
  };
};

// Carries one slab of k after another from global to shared memory, through registers.
template <typename S>
class SlabLoader {
 public:
  // Rows and columns past the edge repeat the last one. Their results are never stored.
  __device__ SlabLoader(const ProductParams& p, Rect tile) : b_pitch_bytes_(p.b.pitch_bytes) {
#pragma unroll
    for (int i = 0; i < S::kLoadsA; ++i) {
      a_[i] = p.a.Row<float>(tile.y + min(RowOfA(i), tile.height - 1)) + KOfA();
    }
    b_ = p.b.Row(KOfB(0)) + 4 * (tile.x + min(ColOfB(), (tile.width - 1) & ~3));
  }

  // Terms past `terms_left` become zeros: the padding there may hold anything, NaNs included.
  __device__ void Fetch(int terms_left) {
    if (terms_left >= S::kK) {
#pragma unroll
      for (int i = 0; i < S::kLoadsA; ++i) from_a_[i] = Load(a_[i]);
#pragma unroll
      for (int i = 0; i < S::kLoadsB; ++i) from_b_[i] = Load(RowOfB(i));
    } else {
      const int valid = terms_left - KOfA();
#pragma unroll
      for (int i = 0; i < S::kLoadsA; ++i) {
        const float4 v = valid > 0 ? Load(a_[i]) : float4{};
        from_a_[i] = {v.x, valid > 1 ? v.y : 0, valid > 2 ? v.z : 0, valid > 3 ? v.w : 0};
      }
#pragma unroll
      for (int i = 0; i < S::kLoadsB; ++i) {
        from_b_[i] = KOfB(i) < terms_left ? Load(RowOfB(i)) : float4{};
      }
    }
#pragma unroll
    for (int i = 0; i < S::kLoadsA; ++i) a_[i] += S::kK;
    b_ += int64_t{S::kK} * b_pitch_bytes_;
  }

  __device__ void Store(typename S::Slab& slab) const {
#pragma unroll
    for (int i = 0; i < S::kLoadsA; ++i) {
      slab.a[KOfA()][RowOfA(i)] = from_a_[i].x;
      slab.a[KOfA() + 1][RowOfA(i)] = from_a_[i].y;
      slab.a[KOfA() + 2][RowOfA(i)] = from_a_[i].z;
      slab.a[KOfA() + 3][RowOfA(i)] = from_a_[i].w;
    }
#pragma unroll
    for (int i = 0; i < S::kLoadsB; ++i) {
      *reinterpret_cast<float4*>(&slab.b[KOfB(i)][ColOfB()]) = from_b_[i];
    }
  }

 private:
  static constexpr int kRowsOfBAtOnce = S::kThreads / (S::kN / 4);

  __device__ static float4 Load(const void* from) {
    return __ldg(static_cast<const float4*>(from));
  }
  __device__ static int RowOfA(int i) { return (i * S::kThreads + threadIdx.x) / (S::kK / 4); }
  __device__ static int KOfA() { return threadIdx.x % (S::kK / 4) * 4; }
  __device__ static int KOfB(int i) { return i * kRowsOfBAtOnce + threadIdx.x / (S::kN / 4); }
  __device__ static int ColOfB() { return threadIdx.x % (S::kN / 4) * 4; }
  __device__ const uint8_t* RowOfB(int i) const {
    return b_ + int64_t{i * kRowsOfBAtOnce} * b_pitch_bytes_;
  }

  const int b_pitch_bytes_;
  const float* a_[S::kLoadsA];
  const uint8_t* b_;
  float4 from_a_[S::kLoadsA];
  float4 from_b_[S::kLoadsB];
};

template <typename S, int kBlocksPerSm>
__global__ void __launch_bounds__(S::kThreads, kBlocksPerSm) Fp32Product(Grid grid) {
  __shared__ typename S::Slab slabs[2];
  const auto block = ThisBlock<ProductParams>(grid);
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int warp_row = warp / S::kWarpsAcross * 4 * S::kThreadM;
  const int warp_col = warp % S::kWarpsAcross * 8 * S::kThreadN;
  const bool has_results = warp_row < block.tile.height && warp_col < block.tile.width;
  // Neighbouring lanes form 2x2 squares, which lets shared memory serve two addresses at once.
  const int row = warp_row + (lane / 16 * 2 + lane % 2) * 4;
  const int col = warp_col + lane / 2 % 8 * 4;

  float sums[S::kThreadM][S::kThreadN] = {};
  SlabLoader<S> loader(block.params, block.tile);
  int terms_left = block.params.a.cols;
  loader.Fetch(terms_left);
  for (int turn = 0; terms_left > 0; turn ^= 1) {
    typename S::Slab& slab = slabs[turn];
    loader.Store(slab);
    __syncthreads();
    terms_left -= S::kK;
    if (terms_left > 0) loader.Fetch(terms_left);
    if (!has_results) continue;
#pragma unroll
    for (int k = 0; k < S::kK; ++k) {
      alignas(16) float a[S::kThreadM];
      alignas(16) float b[S::kThreadN];
#pragma unroll
      for (int i = 0; i < S::kThreadM; i += 4) {
        *reinterpret_cast<float4*>(a + i) = *reinterpret_cast<float4*>(&slab.a[k][row + 4 * i]);
      }
#pragma unroll
      for (int j = 0; j < S::kThreadN; j += 4) {
        *reinterpret_cast<float4*>(b + j) = *reinterpret_cast<float4*>(&slab.b[k][col + 8 * j]);
      }
#pragma unroll
      for (int i = 0; i < S::kThreadM; ++i) {
#pragma unroll
        for (int n = 0; n < S::kThreadN; ++n) {
          const int j = i % 2 == 0 ? n : S::kThreadN - 1 - n;  // a zigzag reuses more operands
          sums[i][j] = fmaf(a[i], b[j], sums[i][j]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < S::kThreadM; ++i) {
    const int y = row + i / 4 * 16 + i % 4;
#pragma unroll
    for (int j = 0; j < S::kThreadN; j += 4) {
      const int x = col + 8 * j;
      if (y >= block.tile.height || x >= block.tile.width) continue;
      // Adding zero turns -0 into +0, as a slab's padding does for some shapes and not others.
      *reinterpret_cast<float4*>(block.params.c.Row<float>(block.tile.y + y) + block.tile.x + x) = {
          sums[i][j] + 0.f, sums[i][j + 1] + 0.f, sums[i][j + 2] + 0.f, sums[i][j + 3] + 0.f};
    }
  }
}

template <typename S, int kBlocksPerSm>
void Add(std::vector<ProductVariant>& variants) {
  variants.push_back({{.name = "fp32_" + ShapeName({S::kM, S::kN}) + "x" + std::to_string(S::kK) +
                               "_t" + std::to_string(S::kThreads),
                       .kernel = Fp32Product<S, kBlocksPerSm>,
                       .block = {S::kThreads, 1},
                       .tile = {S::kN, S::kM},
                       .family = "fp32_"},
                      ProductFamily::kFp32});
}

}  // namespace

void AddFp32Variants(std::vector<ProductVariant>& variants) {
  Add<Shape<32, 32, 16, 4, 4>, 12>(variants);
  Add<Shape<32, 64, 16, 4, 4>, 6>(variants);
  Add<Shape<32, 64, 16, 8, 4>, 8>(variants);
  Add<Shape<64, 64, 16, 8, 4>, 5>(variants);
  Add<Shape<64, 64, 8, 8, 8>, 8>(variants);
  Add<Shape<128, 128, 8, 8, 8>, 2>(variants);
  Add<Shape<128, 128, 8, 16, 8>, 2>(variants);
  Add<Shape<256, 128, 8, 16, 8>, 1>(variants);
}

}  // namespace gridfill
