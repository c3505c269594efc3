// The transforms of 4x4 blocks. The inverses are the format's, bit for bit.
#pragma once

#include "kernels/grid/unroll.h"
#include "kernels/grid/words.h"

namespace gridfill::vp8 {

// Samples or coefficients, row by row.
struct alignas(16) Square {
  GRIDFILL_HD int& operator[](int i) { return at[i]; }
  GRIDFILL_HD int operator[](int i) const { return at[i]; }

  int at[16];
};

// The forward transforms give this many units for one of the format's. Squared errors are then 64
// times those of the pixels, for both.
inline constexpr int kDctUnits = 4, kWhtUnits = 2;

// Applies `transform` to the four values of each column, or of each row.
template <typename Transform>
GRIDFILL_HD void EachColumn(Square& s, Transform transform) {
  GRIDFILL_UNROLL
  for (int i = 0; i < 4; ++i) transform(s[i], s[4 + i], s[8 + i], s[12 + i]);
}

template <typename Transform>
GRIDFILL_HD void EachRow(Square& s, Transform transform) {
  GRIDFILL_UNROLL
  for (int i = 0; i < 16; i += 4) transform(s[i], s[i + 1], s[i + 2], s[i + 3]);
}

// Of `source` less `prediction`.
GRIDFILL_HD Square Dct(const Bytes<16>& source, const Square& prediction) {
  constexpr int kCos = 5352, kSin = 2217;  // of pi / 8, times 4096 * sqrt(2)
  Square s;
  GRIDFILL_UNROLL
  for (int i = 0; i < 16; ++i) s[i] = source[i] - prediction[i];
  const auto pass = [](int& a, int& b, int& c, int& d) {
    const int outer = a + d, inner = b + c, far = a - d, near = b - c;
    a = outer + inner;
    c = outer - inner;
    b = (far * kCos + near * kSin + 2048) >> 12;
    d = (far * kSin - near * kCos + 2048) >> 12;
  };
  EachRow(s, pass);
  EachColumn(s, pass);
  GRIDFILL_UNROLL
  for (int& value : s.at) value *= 2;
  return s;
}

struct InverseDctPass {
  GRIDFILL_HD void operator()(int& a, int& b, int& c, int& d) const {
    const auto cos = [](int value) { return value + (value * 20091 >> 16); };
    const auto sin = [](int value) { return value * 35468 >> 16; };
    const int sum = a + c, difference = a - c, outer = cos(b) + sin(d), inner = sin(b) - cos(d);
    a = sum + outer;
    b = difference + inner;
    c = difference - inner;
    d = sum - outer;
  }

  // Just the `i`th output.
  GRIDFILL_HD int Output(int i, int a, int b, int c, int d) const {
    (*this)(a, b, c, d);
    return i < 2 ? (i == 0 ? a : b) : (i == 2 ? c : d);
  }
};

// From the result of both passes.
GRIDFILL_HD int RebuiltPixel(int prediction, int inverse) {
  return ClampToByte(prediction + ((inverse + 4) >> 3));
}

// Adds the inverse of `s`, which is in the format's units, to `prediction`.
GRIDFILL_HD Bytes<16> InverseDct(Square s, const Square& prediction) {
  EachColumn(s, InverseDctPass());
  EachRow(s, InverseDctPass());
  Bytes<16> pixels = {};
  GRIDFILL_UNROLL
  for (int i = 0; i < 16; ++i) pixels.Set(i, RebuiltPixel(prediction[i], s[i]));
  return pixels;
}

// The Walsh-Hadamard transform is its own inverse, but for its scale.
template <int kRounding, int kShift>
GRIDFILL_HD Square Hadamard(Square s) {
  const auto pass = [](int& a, int& b, int& c, int& d) {
    const int outer = a + d, inner = b + c, far = a - d, near = b - c;
    a = outer + inner;
    b = far + near;
    c = outer - inner;
    d = far - near;
  };
  EachColumn(s, pass);
  EachRow(s, pass);
  GRIDFILL_UNROLL
  for (int& value : s.at) value = (value + kRounding) >> kShift;
  return s;
}

GRIDFILL_HD Square Wht(const Square& dcs) { return Hadamard<2, 2>(dcs); }
GRIDFILL_HD Square InverseWht(const Square& s) { return Hadamard<3, 3>(s); }

}  // namespace gridfill::vp8
