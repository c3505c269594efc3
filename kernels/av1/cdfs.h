// The distributions that AV1's symbols are coded with. They adapt within each tile.
#pragma once

#include <cstdint>

#include "kernels/av1/tables.h"

namespace gridfill::av1 {

inline constexpr int kCertain = 1 << 15;

template <int kSymbols>
struct Cdf {
  // Out of kCertain.
  int UpTo(int symbol) const {
    return symbol < 0 ? 0 : symbol < kSymbols - 1 ? sums[symbol] : kCertain;
  }
  int Of(int symbol) const { return UpTo(symbol) - UpTo(symbol - 1); }
  // Each symbol moves the sums by a share of 2^-rate.
  int rate() const { return 3 + uses / 16 + (kSymbols < 4 ? 1 : 2); }

  uint16_t sums[kSymbols - 1];
  uint16_t uses = 0;
};

// The indices are the specification's, cut to the contexts and sizes that occur.
struct ModeCdfs {
  Cdf<kLumaModes> y_mode[5][5];
  Cdf<kLumaModes + 1> uv_mode[kLumaModes];
  Cdf<7> angle_delta[8];
  Cdf<4> partition_8[4];
  Cdf<10> partition[3][4];  // from 16 pixels on
  Cdf<2> skip[3];
  Cdf<4> delta_q;
  Cdf<kTransformTypes> transform_type[3][kLumaModes];
  Cdf<8> cfl_signs;
  Cdf<16> cfl_alpha[6];
};

// Where there are [4][2], they are the transform's size and whether it is chroma's.
struct LevelCdfs {
  // Calls `visit` with the distribution of a block's EndClass.
  template <typename Self, typename Visit>
  static auto WithEnds(Self& self, int side, bool chroma, Visit visit) {
    if (side <= 8) return side == 4 ? visit(self.eob_16[chroma]) : visit(self.eob_64[chroma]);
    return side == 16 ? visit(self.eob_256[chroma]) : visit(self.eob_1024[chroma]);
  }

  Cdf<2> all_zero[4][10];
  Cdf<5> eob_16[2];
  Cdf<7> eob_64[2];
  Cdf<9> eob_256[2];
  Cdf<11> eob_1024[2];
  Cdf<2> eob_extra[4][2][9];
  Cdf<2> dc_sign[2][3];
  Cdf<3> last_base[4][2][4];
  Cdf<4> base[4][2][26];
  Cdf<4> range[4][2][21];
};

inline constexpr int kPartitionNone = 0, kPartitionSplit = 3;
inline constexpr int kFirstChromaContext = 7;  // of all_zero

// The levels' defaults depend on the frame's quantiser index.
inline constexpr int kQualityClasses = 4;
inline int QualityClass(int index) { return int{index > 20} + int{index > 60} + int{index > 120}; }

extern const ModeCdfs kDefaultModeCdfs;
extern const LevelCdfs kDefaultLevelCdfs[kQualityClasses];

}  // namespace gridfill::av1
