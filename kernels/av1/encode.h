// An AV1 encoder for 8-bit stills, in 4:2:0 or grey. The kernels choose and quantise the blocks,
// and the host then codes their symbols. docs/web-encoders.md explains it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/av1/tables.h"
#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill::av1 {

inline constexpr int kActivityClasses = 8;
inline constexpr int kIndexDeltaBits =
    2;  // a superblock's index is the frame's, plus a multiple of 4

// All that a quality decides.
struct Settings {
  uint8_t index;                      // the frame's quantiser
  uint8_t indices[kActivityClasses];  // a superblock's, by the log2 of its variance
  uint8_t filter_level;
  uint8_t cdef_strength;
  bool thorough;
};

Settings ChooseSettings(int quality, bool thorough);

// How a picture is cut up. It gets as few tiles as the format allows.
struct Geometry {
  static Geometry Of(Extent size);
  GRIDFILL_HD Extent tiles() const {
    return {CeilDiv(superblocks.width, tile.width), CeilDiv(superblocks.height, tile.height)};
  }

  Extent padded;       // to whole cells of 8x8 pixels
  Extent superblocks;  // in all
  Extent tile;         // in superblocks
  Extent tiles_log2;   // as the header gives them
};

struct Prices;
// What the kernels know of the format, and what its symbols cost. It lasts for ever.
const Prices& PricesFor(const Settings& settings);

struct Params {
  ImageView input;
  const Prices* prices;
  uint8_t* scratch;
  uint8_t* output;
  Point origin;
  Geometry geometry;
  Settings settings;
  bool blue_first;
};

// The output is a Block for each cell, row by row, and then the levels. Only the cell at a block's
// top left is set.
struct Block {
  uint32_t first_levels[2];  // of luma, and of U with V after it; each is in the order of its scan
  uint16_t ends[3];
  uint8_t side;
  uint8_t index;  // its superblock's quantiser
  uint8_t y_mode;
  int8_t angle_delta;  // chroma's too, if it has the same mode
  uint8_t transform_type;
  uint8_t uv_mode;
  int8_t alphas[2];  // for chroma from luma
};

// These do not look at the pointers.
int64_t ScratchBytes(const Params& params);
int64_t OutputBytes(const Params& params);
int64_t CostNs(const Params& params);

// For the wavefront, which takes most of the time.
std::span<const Variant> CommitVariants();
// Reports the output's length in bytes, or 0 if any pixel is not opaque.
Rounds EncodeRounds(const Params& params, const Variant& commit, uint64_t* report);

// Gives the same blocks and report as the kernels, from the same code. The pointers are to the
// host's memory. `rebuilt`, if not null, gets what a decoder sees before its filters: planes of
// whole superblocks.
uint64_t EncodeOnHost(const Params& params, std::vector<uint8_t>* rebuilt = nullptr);

}  // namespace gridfill::av1
