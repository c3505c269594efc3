// A picture's quantised coefficients in GPU memory, on their way to being coded.
#pragma once

#include <cstdint>

#include "kernels/grid/words.h"
#include "kernels/jpeg/frame.h"

namespace gridfill {

struct alignas(4) CoefficientPair {
  int16_t values[2];
};

// Whether a baseline JPEG can code this value for the k-th coefficient.
GRIDFILL_HD bool FitsBaseline(int k, int value) {
  return value < 1024 && value >= (k == 0 ? -1024 : -1023);
}

// Threads take neighbouring blocks, so the same eighth of all blocks lies together.
class Coefficients {
 public:
  static int64_t SizeBytes(const JpegFrame& frame) {
    return Stride(frame) * int64_t{sizeof(uint64_t) + sizeof(int16_t) * kBlockSamples};
  }

  Coefficients() = default;
  Coefficients(const JpegFrame& frame, uint8_t* data) : data_(data), stride_(Stride(frame)) {}

  // `pairs` are in zigzag order. Bit k of `nonzero` says whether the k-th AC coefficient is not 0.
  // Only those and the DC can be read back, which spares most of the writing.
  GRIDFILL_HD void Store(int block, const CoefficientPair* pairs, uint64_t nonzero) const {
    reinterpret_cast<uint64_t*>(data_)[block] = nonzero & ~uint64_t{1};
    GRIDFILL_UNROLL
    for (int i = 0; i < 8; ++i) {
      if (i > 0 && (nonzero >> 8 * i & 255) == 0) continue;
      EighthOf(block, i) = {{pairs[4 * i], pairs[4 * i + 1], pairs[4 * i + 2], pairs[4 * i + 3]}};
    }
  }

  GRIDFILL_HD uint64_t NonzeroAcs(int block) const {
    return reinterpret_cast<const uint64_t*>(data_)[block];
  }
  GRIDFILL_HD int At(int block, int k) const {
    return EighthOf(block, k >> 3).pairs[k >> 1 & 3].values[k & 1];
  }

 private:
  struct alignas(16) Eighth {
    CoefficientPair pairs[4];
  };

  static int Stride(const JpegFrame& frame) { return RoundUp(frame.blocks(), 32); }
  GRIDFILL_HD Eighth& EighthOf(int block, int eighth) const {
    return reinterpret_cast<Eighth*>(data_)[stride_ / 2 + eighth * stride_ + block];
  }

  uint8_t* data_;
  int stride_;  // in blocks
};

}  // namespace gridfill
