// A logarithm in whole numbers, which is the same on every machine.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

// 256 * log2(value), rounded down. `value` is not 0.
GRIDFILL_HD constexpr int Log2In256ths(uint32_t value) {
  int log = 0;
  for (int bits = 16; bits > 0; bits /= 2) log += value >> log >> bits != 0 ? bits : 0;
  // Squaring a number from 1 to 2 doubles its logarithm, which brings out the next bit.
  uint32_t mantissa = value << (31 - log) >> 16;
  for (int bit = 0; bit < 8; ++bit) {
    mantissa = mantissa * mantissa >> 15;
    log = 2 * log + static_cast<int>(mantissa >> 16);
    mantissa >>= mantissa >> 16;
  }
  return log;
}

}  // namespace gridfill
