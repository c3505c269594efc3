// The launch lab's kernels. They are as plain as can be, so that their times show what the launch
// does. Each loops until its work is done, so any grid and any block give the same result.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/grid/grid.h"

namespace gridfill {

// Every buffer is a square of four-byte elements. Two of them overflow any card's L2 cache.
inline constexpr int kLabSide = 4096;

struct LabParams {
  const uint32_t* pixels;
  uint64_t texture;  // of the same pixels, clamped at the edges
  const float* a;
  const float* b;
  void* output;
  Extent part;       // what a blur computes, from the top left
  uint8_t* sm_seen;  // kMaxSmIds flags, or null
};

struct LabKernel {
  enum class Result { kBlur, kProduct };

  void (*function)(LabParams);
  Result result;
  bool stages_tile = false;  // it needs LabTileBytes of dynamic shared memory
};

constexpr int LabTileBytes(Extent block) { return 4 * (block.width + 2) * (block.height + 2); }

// The 3x3 mean of each byte of a pixel, with replicated borders. A thread computes a pixel at a
// time.
LabKernel GlobalBoxBlur();
LabKernel GlobalBoxBlurDownColumns();  // threadIdx.x and blockIdx.x count rows
LabKernel SharedBoxBlur();
LabKernel TextureBoxBlur();

// The element-wise product, on a grid and blocks that are one thread high.
LabKernel PlainProduct();  // a thread loads 8 bytes a step
LabKernel DeepProduct();   // a thread loads 128
// PlainProduct with more and more values held in registers throughout.
std::span<const LabKernel> LadenProducts();

}  // namespace gridfill
