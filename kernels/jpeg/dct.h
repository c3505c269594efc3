// The 8x8 cosine transform of Loeffler, Ligtenberg and Moschytz, in whole numbers. Its factors have
// 13 fractional bits, and two are kept between the passes. That makes its results equal to those of
// libjpeg's default transform.
#pragma once

#include "kernels/grid/words.h"
#include "kernels/jpeg/frame.h"

namespace gridfill {
namespace dct {

inline constexpr int kOne = 1 << 13;

// The two rotations below are symmetric matrices, so they serve both directions. `bias` is added to
// every result.
GRIDFILL_HD void RotateEven(int& a, int& b, int bias) {
  const int shared = (a + b) * 4433 + bias;
  a = shared + a * 6270;
  b = shared - b * 15137;
}

GRIDFILL_HD void RotateOdd(int& a, int& b, int& c, int& d, int bias) {
  const int all = (a + b + c + d) * 9633 + bias;
  const int ac = all - (a + c) * 3196;
  const int bd = all - (b + d) * 16069;
  const int ad = (a + d) * -7373;
  const int bc = (b + c) * -20995;
  a = a * 12299 + ad + ac;
  b = b * 25172 + bc + bd;
  c = c * 16819 + bc + ac;
  d = d * 2446 + ad + bd;
}

// These two transform eight values that lie kStep apart, and round kShift bits off the results.
template <int kStep, int kShift>
GRIDFILL_HD void Forward(int* v) {
  constexpr int kHalf = 1 << (kShift - 1);
  int sums[4];
  int odd[4];
  GRIDFILL_UNROLL
  for (int i = 0; i < 4; ++i) {
    sums[i] = v[i * kStep] + v[(7 - i) * kStep];
    odd[i] = v[i * kStep] - v[(7 - i) * kStep];
  }
  const int outer = sums[0] + sums[3];
  const int inner = sums[1] + sums[2];
  int even[4] = {(outer + inner) * kOne + kHalf, sums[0] - sums[3], (outer - inner) * kOne + kHalf,
                 sums[1] - sums[2]};
  RotateEven(even[1], even[3], kHalf);
  RotateOdd(odd[0], odd[1], odd[2], odd[3], kHalf);
  GRIDFILL_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[2 * i * kStep] = even[i] >> kShift;
    v[(2 * i + 1) * kStep] = odd[i] >> kShift;
  }
}

// `offset` is added to every result.
template <int kStep, int kShift>
GRIDFILL_HD void Inverse(int* v, int offset) {
  const int bias = (offset << kShift) + (1 << (kShift - 1));
  const int outer = (v[0] + v[4 * kStep]) * kOne + bias;
  const int inner = (v[0] - v[4 * kStep]) * kOne + bias;
  RotateEven(v[2 * kStep], v[6 * kStep], 0);
  const int even[4] = {outer + v[2 * kStep], inner + v[6 * kStep], inner - v[6 * kStep],
                       outer - v[2 * kStep]};
  int odd[4] = {v[kStep], v[3 * kStep], v[5 * kStep], v[7 * kStep]};
  RotateOdd(odd[0], odd[1], odd[2], odd[3], 0);
  GRIDFILL_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i * kStep] = (even[i] + odd[i]) >> kShift;
    v[(7 - i) * kStep] = (even[i] - odd[i]) >> kShift;
  }
}

}  // namespace dct

// From samples to eight times their coefficients. Both are row by row.
GRIDFILL_HD void ForwardDct(int (&block)[kBlockSamples]) {
  GRIDFILL_UNROLL
  for (int y = 0; y < kBlockSide; ++y) dct::Forward<1, 11>(block + kBlockSide * y);
  GRIDFILL_UNROLL
  for (int x = 0; x < kBlockSide; ++x) dct::Forward<kBlockSide, 15>(block + x);
  // JPEG transforms the samples less 128, which changes only their sum.
  block[0] -= 128 * kBlockSamples;
}

// The most that the squares of a block's coefficients may add up to. Real samples reach 1,024
// squared before quantisation. Beyond this limit libjpeg-turbo's 16-bit vector code can overflow,
// so its pixels depend on the processor.
inline constexpr float kMaxBlockEnergy = 2000.f * 2000.f;

// From coefficients within that limit to samples that are not yet clamped to 0..255.
GRIDFILL_HD void InverseDct(int (&block)[kBlockSamples]) {
  GRIDFILL_UNROLL
  for (int x = 0; x < kBlockSide; ++x) dct::Inverse<kBlockSide, 11>(block + x, 0);
  GRIDFILL_UNROLL
  for (int y = 0; y < kBlockSide; ++y) dct::Inverse<1, 18>(block + kBlockSide * y, 128);
}

}  // namespace gridfill
