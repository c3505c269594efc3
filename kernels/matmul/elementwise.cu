// The matrix kernels that touch each element once.
#include <cuda_fp16.h>

#include "kernels/grid/block.cuh"
#include "kernels/matmul/params.h"
#include "kernels/matmul/variants.h"

namespace gridfill {
namespace {

template <int kVectorsPerThread>
__global__ void ElementwiseProduct(Grid grid) {
  const auto block = ThisBlock<ProductParams>(grid);
  const ProductParams& p = block.params;
  float4 a[kVectorsPerThread];
  float4 b[kVectorsPerThread];
#pragma unroll
  for (int i = 0; i < kVectorsPerThread; ++i) {
    const int at = block.tile.x + min(i * blockDim.x + threadIdx.x, block.tile.width - 1);
    a[i] = __ldcs(p.a.Row<float4>(0) + at);
    b[i] = __ldcs(p.b.Row<float4>(0) + at);
  }
#pragma unroll
  for (int i = 0; i < kVectorsPerThread; ++i) {
    const int at = i * blockDim.x + threadIdx.x;
    if (at >= block.tile.width) break;
    __stcs(p.c.Row<float4>(0) + block.tile.x + at,
           {a[i].x * b[i].x, a[i].y * b[i].y, a[i].z * b[i].z, a[i].w * b[i].w});
  }
}

__global__ void SumChunks(Grid grid) {
  const auto block = ThisBlock<SumChunksParams>(grid);
  const SumChunksParams& p = block.params;
  const int64_t chunk_bytes = int64_t{p.c.rows} * p.c.pitch_bytes;
  ForEachPoint(block.tile, [&](int x, int y) {
    const uint8_t* partial = p.partials + int64_t{y} * p.c.pitch_bytes + 4 * x;
    double sum = 0;
#pragma unroll 8
    for (int i = 0; i < p.chunks; ++i)
      sum += *reinterpret_cast<const float*>(partial + i * chunk_bytes);
    p.c.Row<float>(y)[x] = static_cast<float>(sum);
  });
}

constexpr int kArrangeSide = 32;

__global__ void Arrange(Grid grid) {
  __shared__ uint32_t staged[kArrangeSide][kArrangeSide + 1];  // as the output lies
  const auto block = ThisBlock<ArrangeParams>(grid);
  const ArrangeParams& p = block.params;
  const Rect out = block.tile;
  const Rect in = p.transpose ? Rect{out.y, out.x, out.height, out.width} : out;
  ForEachPoint(in, [&](int x, int y) {
    uint32_t bits = p.input.type == ElementType::kF32 ? p.input.Row<uint32_t>(y)[x]
                                                      : p.input.Row<uint16_t>(y)[x];
    if (p.input.type != p.output.type) {
      bits = p.input.type == ElementType::kBf16
                 ? bits << 16
                 : __float_as_uint(__half2float(__ushort_as_half(bits)));
    }
    (p.transpose ? staged[x - in.x][y - in.y] : staged[y - in.y][x - in.x]) = bits;
  });
  __syncthreads();
  ForEachPoint(out, [&](int x, int y) {
    const uint32_t bits = staged[y - out.y][x - out.x];
    if (p.output.type == ElementType::kF32) {
      p.output.Row<uint32_t>(y)[x] = bits;
    } else {
      p.output.Row<uint16_t>(y)[x] = bits;
    }
  });
}

template <int kVectorsPerThread>
void Add(std::vector<ProductVariant>& variants, int threads) {
  variants.push_back({{.name = "elementwise_" + ShapeName({threads, kVectorsPerThread}),
                       .kernel = ElementwiseProduct<kVectorsPerThread>,
                       .block = {threads, 1},
                       .tile = {threads * kVectorsPerThread, 1}},
                      ProductFamily::kElementwise});
}

}  // namespace

void AddElementwiseVariants(std::vector<ProductVariant>& variants) {
  Add<2>(variants, 256);
  Add<4>(variants, 128);
  Add<4>(variants, 256);
  Add<4>(variants, 512);
}

const Variant& ArrangeVariant() {
  static const auto* const variant =
      new Variant{"arrange", Arrange, {kArrangeSide, 8}, {kArrangeSide, kArrangeSide}};
  return *variant;
}

const Variant& SumChunksVariant() {
  static const auto* const variant = new Variant{"sum_chunks", SumChunks, {32, 8}, {32, 8}};
  return *variant;
}

}  // namespace gridfill
