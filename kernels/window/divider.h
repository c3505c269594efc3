// Division by a number that many samples share, as a multiplication.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

class Divider {
 public:
  Divider() = default;
  // `divisor` is from 1 to 2^31.
  explicit Divider(uint32_t divisor)
      : shift_(std::bit_width(divisor - 1)),
        factor_(static_cast<uint32_t>(CeilDiv<uint64_t>(uint64_t{1} << (31 + shift_), divisor))) {}

  // Rounds down. It is exact for any `value` below 2^31.
  GRIDFILL_HD uint32_t Divide(uint32_t value) const {
    return static_cast<uint32_t>(uint64_t{value << 1} * factor_ >> 32) >> shift_;
  }

 private:
  int shift_;
  uint32_t factor_;
};

}  // namespace gridfill
