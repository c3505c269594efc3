// AV1's transforms of one row or column (section 7.13.2). The inverse is the format's, bit for bit.
// The forward one is the same network of butterflies, run backwards.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/av1/tables.h"
#include "kernels/grid/unroll.h"

namespace gridfill::av1 {

// 4096 * cos(angle * pi / 128), rounded.
constexpr int Cos128(int angle) {
  const double x = (((angle + 128) & 255) - 128) * 3.141592653589793 / 128;
  double sum = 0, term = 1;
  for (int i = 2; i < 40; term *= -x * x / (i * (i - 1)), i += 2) sum += term;
  return static_cast<int>(4096 * sum + 4096.5) - 4096;
}

constexpr int Reversed(int bits, int value) {
  int reversed = 0;
  for (int i = 0; i < bits; ++i) reversed |= (value >> i & 1) << (bits - 1 - i);
  return reversed;
}

// A rotation of two values, or their sum and difference if it has no sine.
struct Butterfly {
  int a = 0, b = 0;
  int cos = 0, sin = 0;
  bool swaps = false;  // afterwards
};

// B and H are the specification's functions of those names.
struct Network {
  constexpr void B(int a, int b, int angle, bool swaps) {
    steps[count++] = {a, b, Cos128(angle), Cos128(angle - 64), swaps};
  }
  constexpr void H(int a, int b, bool flipped) {
    steps[count++] = {flipped ? b : a, flipped ? a : b};
  }

  int inputs[32] = {};   // where each value comes from before the butterflies
  int outputs[32] = {};  // and after them
  Butterfly steps[128];
  int count = 0;
};

constexpr Network DctNetwork(int n) {
  Network t;
  for (int i = 0; i < 1 << n; ++i) t.inputs[i] = Reversed(n, t.outputs[i] = i);
  // How often a stage runs that only transforms of 2^least values or more have.
  const auto times = [n](int least, int count) { return n >= least ? count : 0; };
  for (int i = 0; i < times(5, 8); ++i) t.B(16 + i, 31 - i, 6 + 8 * Reversed(3, 7 - i), false);
  for (int i = 0; i < times(4, 4); ++i) t.B(8 + i, 15 - i, 12 + 16 * Reversed(2, 3 - i), false);
  for (int i = 0; i < times(5, 8); ++i) t.H(16 + 2 * i, 17 + 2 * i, i % 2 == 1);
  for (int i = 0; i < times(3, 2); ++i) t.B(4 + i, 7 - i, 56 - 32 * i, false);
  for (int i = 0; i < times(4, 4); ++i) t.H(8 + 2 * i, 9 + 2 * i, i % 2 == 1);
  for (int i = 0; i < times(5, 4); ++i)
    t.B(30 - i / 2 * 4 - i % 2, 17 + i / 2 * 4 + i % 2, 56 + i % 2 * 64 - i / 2 * 32, true);
  for (int i = 0; i < 2; ++i) t.B(2 * i, 2 * i + 1, 32 + 16 * i, i == 0);
  for (int i = 0; i < times(3, 2); ++i) t.H(4 + 2 * i, 5 + 2 * i, i == 1);
  for (int i = 0; i < times(4, 2); ++i) t.B(14 - i, 9 + i, 48 + 64 * i, true);
  for (int i = 0; i < times(5, 8); ++i)
    t.H(16 + i / 2 * 4 + i % 2, 19 + i / 2 * 4 - i % 2, i / 2 % 2 == 1);
  for (int i = 0; i < 2; ++i) t.H(i, 3 - i, false);
  if (n >= 3) t.B(6, 5, 32, true);
  for (int i = 0; i < times(4, 4); ++i) t.H(8 + i / 2 * 4 + i % 2, 11 + i / 2 * 4 - i % 2, i >= 2);
  for (int i = 0; i < times(5, 4); ++i) t.B(29 - i, 18 + i, 48 + i / 2 * 64, true);
  for (int i = 0; i < times(3, 4); ++i) t.H(i, 7 - i, false);
  for (int i = 0; i < times(4, 2); ++i) t.B(13 - i, 10 + i, 32, true);
  for (int i = 0; i < times(5, 8); ++i) t.H(16 + i / 4 * 8 + i % 4, 23 + i / 4 * 8 - i % 4, i >= 4);
  for (int i = 0; i < times(4, 8); ++i) t.H(i, 15 - i, false);
  for (int i = 0; i < times(5, 4); ++i) t.B(27 - i, 20 + i, 32, true);
  for (int i = 0; i < times(5, 16); ++i) t.H(i, 31 - i, false);
  return t;
}

// For 8 or 16 values. Its odd outputs are then negated.
constexpr Network AdstNetwork(int n) {
  Network t;
  const int size = 1 << n;
  for (int i = 0; i < size; ++i) {
    t.inputs[i] = i % 2 == 1 ? i - 1 : size - i - 1;
    t.outputs[i] = Reversed(n, i ^ i >> 1);
  }
  for (int i = 0; i < size / 2; ++i) t.B(2 * i, 2 * i + 1, 64 - (32 + 128 * i) / size, true);
  for (int i = 0; i < size / 2; ++i) t.H(i, size / 2 + i, false);
  if (size == 16) {
    for (int i = 0; i < 2; ++i) t.B(8 + 2 * i, 9 + 2 * i, 56 - 32 * i, true);
    for (int i = 0; i < 2; ++i) t.B(13 + 2 * i, 12 + 2 * i, 8 + 32 * i, true);
    for (int i = 0; i < 8; ++i) t.H(i / 4 * 8 + i % 4, 4 + i / 4 * 8 + i % 4, false);
  }
  for (int i = 0; i < size / 4; ++i)
    t.B(4 + i / 2 * 8 + i % 2 * 3, 5 + i / 2 * 8 + i % 2, 48 - i % 2 * 32, true);
  for (int i = 0; i < size / 2; ++i) t.H(i / 2 * 4 + i % 2, 2 + i / 2 * 4 + i % 2, false);
  for (int i = 0; i < size / 4; ++i) t.B(2 + 4 * i, 3 + 4 * i, 32, true);
  return t;
}

enum Basis { kDct, kAdst, kUnchanged };

GRIDFILL_HD Basis RowBasis(int type) {
  return type == kIdentity ? kUnchanged : type == kAdstAdst || type == kDctAdst ? kAdst : kDct;
}
GRIDFILL_HD Basis ColumnBasis(int type) {
  return type == kIdentity ? kUnchanged : type == kAdstAdst || type == kAdstDct ? kAdst : kDct;
}

GRIDFILL_HD int RoundedShift(int value, int bits) { return (value + (1 << bits >> 1)) >> bits; }
GRIDFILL_HD int ClampTo16Bits(int value) { return std::clamp(value, -32768, 32767); }

// Transforms the values that lie `stride` apart from `data`, and shifts the results down.
template <bool kInverse>
class Line {
 public:
  GRIDFILL_HD Line(int* data, int stride, int shift)
      : data_(data), stride_(stride), shift_(shift) {}

  GRIDFILL_HD void Transform(int side, Basis basis) const {
    if (basis == kUnchanged) return Scale(side);
    if (side == 32) return Through<5, kDct>();
    if (basis == kDct)
      return side == 16 ? Through<4, kDct>() : side == 8 ? Through<3, kDct>() : Through<2, kDct>();
    side == 16 ? Through<4, kAdst>() : side == 8 ? Through<3, kAdst>() : Adst4();
  }

 private:
  template <int kLog2, Basis kBasis>
  static constexpr Network kNetwork = kBasis == kDct ? DctNetwork(kLog2) : AdstNetwork(kLog2);

  // Calls `visit` with each number as a constant, so that the values stay in registers.
  template <int... kNumbers, typename Visit>
  GRIDFILL_HD static void Unrolled(std::integer_sequence<int, kNumbers...>, Visit visit) {
    (visit(std::integral_constant<int, kNumbers>()), ...);
  }

  GRIDFILL_HD int Load(int i) const { return data_[i * stride_]; }
  GRIDFILL_HD void Store(int i, int value) const {
    value = RoundedShift(value, shift_);
    data_[i * stride_] = kInverse ? ClampTo16Bits(value) : value;
  }

  template <int kLog2, Basis kBasis>
  GRIDFILL_HD void Through() const {
    constexpr int kCount = kNetwork<kLog2, kBasis>.count;
    constexpr auto kPlaces = std::make_integer_sequence<int, 1 << kLog2>();
    int t[1 << kLog2];
    Unrolled(kPlaces, [&](auto i) {
      constexpr int kAt = decltype(i)::value, kInput = kNetwork<kLog2, kBasis>.inputs[kAt],
                    kOutput = kNetwork<kLog2, kBasis>.outputs[kAt];
      t[kInverse ? kAt : kOutput] =
          kInverse ? Load(kInput) : Load(kAt) * (kBasis == kAdst && kAt % 2 == 1 ? -1 : 1);
    });
    Unrolled(std::make_integer_sequence<int, kCount>(), [&](auto i) {
      constexpr Butterfly kStep =
          kNetwork<kLog2, kBasis>.steps[kInverse ? decltype(i)::value
                                                 : kCount - 1 - decltype(i)::value];
      const int x = t[kStep.a], y = t[kStep.b];
      if constexpr (kStep.sin == 0) {
        t[kStep.a] = kInverse ? ClampTo16Bits(x + y) : x + y;
        t[kStep.b] = kInverse ? ClampTo16Bits(x - y) : x - y;
      } else if constexpr (kStep.swaps) {  // a reflection, which is its own transpose
        t[kStep.a] = RoundedShift(x * kStep.sin + y * kStep.cos, 12);
        t[kStep.b] = RoundedShift(x * kStep.cos - y * kStep.sin, 12);
      } else {
        constexpr int kSin = kInverse ? kStep.sin : -kStep.sin;
        t[kStep.a] = RoundedShift(x * kStep.cos - y * kSin, 12);
        t[kStep.b] = RoundedShift(x * kSin + y * kStep.cos, 12);
      }
    });
    Unrolled(kPlaces, [&](auto i) {
      constexpr int kAt = decltype(i)::value, kInput = kNetwork<kLog2, kBasis>.inputs[kAt],
                    kOutput = kNetwork<kLog2, kBasis>.outputs[kAt];
      kInverse ? Store(kAt, t[kOutput] * (kBasis == kAdst && kAt % 2 == 1 ? -1 : 1))
               : Store(kInput, t[kAt]);
    });
  }

  GRIDFILL_HD void Adst4() const {
    constexpr int kSines[4][4] = {{1321, 3344, 3803, 2482},
                                  {2482, 3344, -1321, -3803},
                                  {3344, 0, -3344, 3344},
                                  {3803, -3344, 2482, -1321}};
    const int t[] = {Load(0), Load(1), Load(2), Load(3)};
    GRIDFILL_UNROLL
    for (int i = 0; i < 4; ++i) {
      int sum = 0;
      GRIDFILL_UNROLL
      for (int j = 0; j < 4; ++j) sum += t[j] * (kInverse ? kSines[i][j] : kSines[j][i]);
      Store(i, RoundedShift(sum, 12));
    }
  }

  // By sqrt(side / 2), as the other bases do.
  GRIDFILL_HD void Scale(int side) const {
    const int factor = side == 4 ? 5793 : side == 8 ? 8192 : 11586;
    for (int i = 0; i < side; ++i) Store(i, RoundedShift(Load(i) * factor, 12));
  }

  int* const data_;
  const int stride_, shift_;
};

}  // namespace gridfill::av1
