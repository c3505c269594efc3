// The part of AV1 that the encoder uses: square blocks of 8 to 32 pixels, with one transform each.
#pragma once

#include <cstdint>

#include "kernels/grid/words.h"

namespace gridfill::av1 {

inline constexpr int kSuperblockPixels = 64;
inline constexpr int kMatrixLevel = 8;                  // of kMatrices
inline constexpr int kLeastWeight = 28, kWeights = 96;  // their values lie in this range

enum Mode {
  kDc,
  kVertical,
  kHorizontal,
  kD45,
  kD135,
  kD113,
  kD157,
  kD203,
  kD67,
  kSmooth,
  kSmoothVertical,
  kSmoothHorizontal,
  kPaeth,
  kChromaFromLuma
};
inline constexpr int kLumaModes = kChromaFromLuma;
inline constexpr int kMaxAngleDelta = 3;
GRIDFILL_HD bool IsDirectional(int mode) { return mode >= kVertical && mode <= kD67; }

// In the order of the reduced set. The first half of a name is for the columns.
enum TransformType { kIdentity, kDctDct, kAdstAdst, kAdstDct, kDctAdst, kTransformTypes };

// The type that suits a mode. Chroma has no other.
GRIDFILL_HD int OwnTransform(int mode) {
  return static_cast<int>(0x12432344321431 >> 4 * mode & 15);
}

// Tables for the sides 4, 8, 16 and 32 lie end to end. This is where one of side * side starts.
GRIDFILL_HD constexpr int SquaresBefore(int side) { return (side * side - 16) / 3; }

struct FormatTables {
  uint16_t dc_steps[256];
  uint16_t ac_steps[256];
  uint16_t slopes[90];  // by angle, in 64ths of a pixel for each row
  uint8_t angles[kLumaModes];
  uint8_t mode_contexts[kLumaModes];
  uint8_t smooth_weights[60];  // those of a side start at side - 4
};

// Each coefficient's step, in 32nds of its block's.
struct Matrices {
  uint8_t luma[SquaresBefore(64)];
  uint8_t chroma[SquaresBefore(32)];
};

extern const FormatTables kTables;
extern const Matrices kMatrices;

// The contexts of a level (section 8.3.2). `sizes` points at its place among the sizes of its
// block's levels, which are capped at 15 and have two more rows and columns of zeros.
GRIDFILL_HD int BaseContext(const uint8_t* sizes, int pitch, int row, int column) {
  const auto at = [&](int offset) -> int { return sizes[offset] < 3 ? sizes[offset] : 3; };
  const int near = (at(1) + at(2) + at(pitch) + at(pitch + 1) + at(2 * pitch) + 1) >> 1;
  const int distance = row + column;
  return distance == 0 ? 0 : (near < 4 ? near : 4) + (distance == 1 ? 1 : distance < 4 ? 6 : 21);
}

GRIDFILL_HD int RangeContext(const uint8_t* sizes, int pitch, int row, int column) {
  const int near = (sizes[1] + sizes[pitch] + sizes[pitch + 1] + 1) >> 1;
  return (near < 6 ? near : 6) + (row + column == 0 ? 0 : (row | column) < 2 ? 7 : 14);
}

// For a block's last level, which is the `index`th of `area` in its scan.
GRIDFILL_HD int LastContext(int index, int area) {
  return index == 0 ? 0 : 8 * index <= area ? 1 : 4 * index <= area ? 2 : 3;
}

// The symbol that gives the rough place of a block's end.
GRIDFILL_HD int EndClass(int end) { return BitWidth(end - 1); }

}  // namespace gridfill::av1
