// The AV1 stream around the tiles: a sequence header, and one frame.
#pragma once

#include <span>
#include <string>

#include "kernels/av1/encode.h"

namespace gridfill::av1 {

// The code points of ITU-T H.273. The matrix is BT.601's, at full range.
struct ColorCodes {
  int primaries;
  int transfer;
};
inline constexpr int kMatrixCode = 6;

// The format's seq_level_idx for a picture of this size.
int LevelFor(Extent size);

// `tiles` go row by row.
std::string WriteStream(const Params& params, ColorCodes color, std::span<const std::string> tiles);

}  // namespace gridfill::av1
