// What the kernels keep in shared memory: the format's tables, and what each symbol costs under the
// default distributions. Prices are in 256ths of a bit.
#pragma once

#include <cstdint>

#include "kernels/av1/encode.h"

namespace gridfill::av1 {

inline constexpr int kBit = 256;

struct LevelPrices {
  uint16_t all_zero[2];
  uint16_t end[11];  // by EndClass, with the bits that follow it
  uint16_t last_base[4][3];
  uint16_t base[26][4];
  uint16_t range[21][4];
};

struct alignas(4) ScanPlace {
  uint8_t row, column;
  uint8_t luma_weight, chroma_weight;  // from the quantiser matrices
};

struct alignas(16) Prices {
  FormatTables tables;
  ScanPlace scans[SquaresBefore(64)];
  LevelPrices levels[4][2];  // by size, and for luma or chroma
  uint16_t y_mode[5][5][kLumaModes];
  uint16_t y_mode_anywhere[kLumaModes];  // where the neighbours are not known
  uint16_t uv_mode[kLumaModes][kLumaModes + 1];
  uint16_t angle_delta[8][7];
  uint16_t transform_type[3][kLumaModes][kTransformTypes];
  uint16_t cfl_signs[8];
  uint16_t cfl_alpha[6][16];
};

// 0 for a side of 4, up to 3 for one of 32.
GRIDFILL_HD int SizeClass(int side) { return side < 32 ? side / 8 : 3; }

// The symbol for the signs of chroma from luma's alphas, which are not both 0, and the context of
// one alpha's size.
GRIDFILL_HD int SignClass(int alpha) { return alpha == 0 ? 0 : alpha < 0 ? 1 : 2; }
GRIDFILL_HD int CflSigns(int u, int v) { return 3 * SignClass(u) + SignClass(v) - 1; }
GRIDFILL_HD int CflContext(int own, int other) {
  return 3 * (SignClass(own) - 1) + SignClass(other);
}

}  // namespace gridfill::av1
