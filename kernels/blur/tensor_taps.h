// The tensor kernel's banded matrices of taps.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/blur/filter.h"

namespace gridfill {

// Scales the weights, without changing any result, so that each fits a byte, a row's sum fits 16
// bits, and the divisor is 65,536 or one that DivideByReciprocal is exact for.
// `filter` is for 8-bit samples; the last two hold for radii up to 64.
Filter FitToBytes(Filter filter);

// A band is the same along each diagonal, so one word for each distance between input and output
// serves every fragment.
//   Row word i: the taps at four bytes in a row, from i - 15 - 16 * halo_chunks bytes to the right
//     of the output. Taps are `channels` bytes apart, so pixels stay interleaved.
//   Column word i: the taps at rows 0, 1, 8 and 9 (the order in which a thread holds row sums),
//     from i - 31 rows after the output's place in the history.
std::vector<uint32_t> TensorTapWords(const Filter& fitted, int channels, int reach);

// For the wide kernel. Pair i is two such column words, 16 rows apart, from i - kWideTapMargin rows
// after the window's start. The pairs for each further digit of the taps follow.
std::vector<uint32_t> WideTapWords(const Taps& taps, int tap_digits = 1);

// A lone tap is one more than the bytes of a sample hold. This halves it, which changes no result.
Filter WithoutFullTaps(Filter filter, int sample_bytes);

}  // namespace gridfill
