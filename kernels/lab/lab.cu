#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"
#include "kernels/lab/lab.h"

namespace gridfill {
namespace {

__device__ uint32_t ClampedPixel(const LabParams& p, int x, int y) {
  return __ldg(p.pixels + min(max(y, 0), kLabSide - 1) * kLabSide + min(max(x, 0), kLabSide - 1));
}

// Stores the mean of the nine pixels that `read(dx, dy)` gives. A word adds up two bytes at once.
template <typename Read>
__device__ void StoreMean(const LabParams& p, int x, int y, Read read) {
  uint32_t even = 0, odd = 0;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const uint32_t pixel = read(i % 3 - 1, i / 3 - 1);
    even += __byte_perm(pixel, 0, 0x4240);
    odd += __byte_perm(pixel, 0, 0x4341);
  }
  // Byte 2 is the sum over 9, to the nearest, for any sum of nine bytes.
  const auto ninth = [](uint32_t sum) { return sum * 7282 + 32768; };
  static_cast<uint32_t*>(p.output)[y * kLabSide + x] =
      __byte_perm(__byte_perm(ninth(even & 0xffff), ninth(odd & 0xffff), 0x62),
                  __byte_perm(ninth(even >> 16), ninth(odd >> 16), 0x62), 0x5410);
}

// Calls `visit(x, y)` with the corner of each of the block's tiles, which are of its own shape.
template <typename Visit>
__device__ void ForEachTile(const LabParams& p, Visit visit) {
  if (p.sm_seen != nullptr) RecordSm(p.sm_seen);
#pragma unroll 1
  for (int y = blockIdx.y * blockDim.y; y < p.part.height; y += gridDim.y * blockDim.y) {
#pragma unroll 1
    for (int x = blockIdx.x * blockDim.x; x < p.part.width; x += gridDim.x * blockDim.x)
      visit(x, y);
  }
}

template <typename Visit>
__device__ void ForEachPixel(const LabParams& p, Visit visit) {
  ForEachTile(p, [&](int left, int top) {
    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y;
    if (x < p.part.width && y < p.part.height) visit(x, y);
  });
}

template <bool kDownColumns>
__global__ void GlobalBlur(LabParams p) {
  ForEachPixel(p, [&](int first, int second) {
    const int x = kDownColumns ? second : first;
    const int y = kDownColumns ? first : second;
    StoreMean(p, x, y, [&](int dx, int dy) { return ClampedPixel(p, x + dx, y + dy); });
  });
}

__global__ void TextureBlur(LabParams p) {
  ForEachPixel(p, [&](int x, int y) {
    StoreMean(p, x, y, [&](int dx, int dy) {
      return tex2D<uint32_t>(p.texture, x + 0.5f + dx, y + 0.5f + dy);
    });
  });
}

__global__ void SharedBlur(LabParams p) {
  extern __shared__ uint32_t tile[];
  const int pitch = blockDim.x + 2;
  ForEachTile(p, [&](int left, int top) {
    ForEachPoint({0, 0, pitch, static_cast<int>(blockDim.y) + 2}, [&](int x, int y) {
      tile[y * pitch + x] = ClampedPixel(p, left + x - 1, top + y - 1);
    });
    __syncthreads();
    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y;
    const uint32_t* centre = tile + (threadIdx.y + 1) * pitch + threadIdx.x + 1;
    if (x < p.part.width && y < p.part.height) {
      StoreMean(p, x, y, [&](int dx, int dy) { return centre[dy * pitch + dx]; });
    }
    __syncthreads();
  });
}

constexpr int kElements = kLabSide * kLabSide;

template <int kHeld>
__global__ void Product(LabParams p) {
  if (p.sm_seen != nullptr) RecordSm(p.sm_seen);
  // These loads cannot be put off, so each value has to stay in a register.
  uint32_t held[kHeld + 1] = {};
#pragma unroll
  for (int i = 0; i < kHeld; ++i) held[i] = LoadAgain(p.pixels + threadIdx.x);
  float last = 0;
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kElements; i += gridDim.x * blockDim.x) {
    static_cast<float*>(p.output)[i] = last = p.a[i] * p.b[i];
  }
  if (kHeld == 0 || p.part.width >= 0) return;  // always, but the compiler cannot know
  uint32_t mixed = __float_as_uint(last);
#pragma unroll
  for (const uint32_t value : held) mixed = mixed * mixed + value;
  *static_cast<uint32_t*>(p.output) = mixed;
}

__global__ void VectorProduct(LabParams p) {
  constexpr int kDepth = 4;
  constexpr int kStride = kElements / 4 / kDepth;
  if (p.sm_seen != nullptr) RecordSm(p.sm_seen);
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kStride; i += gridDim.x * blockDim.x) {
    float4 a[kDepth], b[kDepth];
#pragma unroll
    for (int j = 0; j < kDepth; ++j) {
      a[j] = reinterpret_cast<const float4*>(p.a)[i + j * kStride];
      b[j] = reinterpret_cast<const float4*>(p.b)[i + j * kStride];
    }
#pragma unroll
    for (int j = 0; j < kDepth; ++j) {
      static_cast<float4*>(p.output)[i + j * kStride] = {a[j].x * b[j].x, a[j].y * b[j].y,
                                                         a[j].z * b[j].z, a[j].w * b[j].w};
    }
  }
}

constexpr auto kBlur = LabKernel::Result::kBlur;
constexpr auto kProduct = LabKernel::Result::kProduct;

}  // namespace

LabKernel GlobalBoxBlur() { return {GlobalBlur<false>, kBlur}; }
LabKernel GlobalBoxBlurDownColumns() { return {GlobalBlur<true>, kBlur}; }
LabKernel SharedBoxBlur() { return {SharedBlur, kBlur, true}; }
LabKernel TextureBoxBlur() { return {TextureBlur, kBlur}; }
LabKernel PlainProduct() { return {Product<0>, kProduct}; }
LabKernel DeepProduct() { return {VectorProduct, kProduct}; }

std::span<const LabKernel> LadenProducts() {
  static const LabKernel kernels[] = {{Product<0>, kProduct},   {Product<16>, kProduct},
                                      {Product<32>, kProduct},  {Product<48>, kProduct},
                                      {Product<64>, kProduct},  {Product<112>, kProduct},
                                      {Product<152>, kProduct}, {Product<232>, kProduct}};
  return kernels;
}

}  // namespace gridfill
