// What the averaging kernels are told.
#pragma once

#include <span>

#include "kernels/average/area.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// A warp of the quick kernel covers this much of an input row. The output pixels that fit in it are
// a segment.
inline constexpr int kSegmentBytes = 512;
inline constexpr int kMostSegmentPixels = 128;

// A footprint larger than this is cut into pieces of this many pixels, which blocks sum apart.
inline constexpr int kPiecePixels = 1 << 14;
inline constexpr int kPieceSumsBytes = 4 * sizeof(uint64_t);

// Extents are in output pixels, with these exceptions.
//   The quick kernel: segments by rows.
//   Summing pieces: the pieces of one output pixel across, and one row.
struct AverageParams {
  ImageView input;
  uint8_t* output;
  AreaAxis x;
  AreaAxis y;
  uint64_t* piece_sums;  // the item's own when summing; else those of all output pixels, row by row
  int output_pitch_bytes;
  uint16_t output_width;  // for the quick kernel, where the part ends
  bool weigh_by_alpha;
  uint8_t segment_pixels;
  int pieces;  // in each footprint when finishing; when summing, the item's first piece
  int left;    // for the quick kernel, where the part starts
  Point origin;
};

enum class AverageTeam { kThread, kWarp, kSumPieces, kFinishPieces };
const Variant& GeneralAverageVariant(AverageTeam team);

}  // namespace gridfill
