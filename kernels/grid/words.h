// Small tools for code that compiles for both the GPU and the host.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/grid/grid.h"
#include "kernels/grid/unroll.h"

namespace gridfill {

// Bytes that are loaded or stored in one instruction.
template <int kCount>
struct alignas(kCount) __attribute__((may_alias)) Bytes {
  GRIDFILL_HD static Bytes At(const uint8_t* aligned) {
    return *reinterpret_cast<const Bytes*>(aligned);
  }
  GRIDFILL_HD void StoreAt(uint8_t* aligned) const { *reinterpret_cast<Bytes*>(aligned) = *this; }

  GRIDFILL_HD int operator[](int i) const { return words[i / 4] >> i % 4 * 8 & 255; }
  // The byte must still be 0.
  GRIDFILL_HD void Set(int i, uint32_t byte) { words[i / 4] += byte << i % 4 * 8; }

  uint32_t words[kCount / 4];
};

GRIDFILL_HD int ClampToByte(int value) { return value < 0 ? 0 : value > 255 ? 255 : value; }

GRIDFILL_HD int BitWidth(uint32_t value) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(value);
#else
  return std::bit_width(value);
#endif
}

// `value` is not 0.
GRIDFILL_HD int LowestSetBit(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __clzll(__brevll(value));
#else
  return std::countr_zero(value);
#endif
}

GRIDFILL_HD int CountSetBits(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __popcll(value);
#else
  return std::popcount(value);
#endif
}

// The 32 bits that start `shift % 32` bits into `high`.
GRIDFILL_HD uint32_t BitsFrom(uint32_t high, uint32_t low, uint32_t shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(low, high, shift);
#else
  return (uint64_t{high} << 32 | low) << shift % 32 >> 32;
#endif
}

}  // namespace gridfill
