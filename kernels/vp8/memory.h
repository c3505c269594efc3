// What the encoder's steps leave for each other in scratch memory.
#pragma once

#include <cstdint>

#include "kernels/grid/warp.h"
#include "kernels/grid/wavefront.h"
#include "kernels/vp8/encode.h"
#include "kernels/vp8/tables.h"

namespace gridfill::vp8 {

// A macroblock's blocks are numbered: 16 of luma, 4 of U, 4 of V, and Y2, which holds the luma
// blocks' DCs when the macroblock is predicted whole.
inline constexpr int kFirstChroma = 16, kPixelBlocks = 24, kY2 = 24, kBlocks = 25;

// The first four also predict a whole macroblock.
enum Mode {
  kDc,
  kTrueMotion,
  kVertical,
  kHorizontal,
  kRightDown,
  kVerticalRight,
  kLeftDown,
  kVerticalLeft,
  kHorizontalDown,
  kHorizontalUp
};
enum BlockType { kLumaAfterY2, kY2Type, kChromaType, kLumaWithDc };
enum Partition { kModesPartition, kTokensPartition, kPartitions };

struct alignas(16) MacroblockPixels {
  Bytes<16> blocks[kPixelBlocks];
};

// A bit for each block that has a level other than 0: in a macroblock, and in those beside it.
// Y2's bit comes from the nearest macroblock that has a Y2.
struct NonZeros {
  // How many of the blocks above and to the left of `block` have such levels.
  GRIDFILL_HD int Context(int block) const {
    const int side = block < kFirstChroma ? 4 : block < kY2 ? 2 : 1;
    const int i = block & (side * side - 1);
    const uint32_t up = i >= side ? own >> (block - side) : above >> (block + side * side - side);
    const uint32_t before = (i & (side - 1)) != 0 ? own >> (block - 1) : left >> (block + side - 1);
    return static_cast<int>((up & 1) + (before & 1));
  }

  uint32_t own, above, left;
};

struct alignas(16) Macroblock {
  uint8_t modes[16];  // all the same if it is predicted whole
  NonZeros non_zeros;
  uint8_t ends[kBlocks];  // one past each block's last level that is not 0
  uint8_t chroma_mode;
  bool whole;
  uint8_t segment;
  bool hidden;  // no pixel of it will be seen
};

// In the order in which they are coded. They are set only if one is not 0.
struct alignas(16) BlockLevels {
  int16_t at[16];
};

// What a macroblock hands to the one below: its last rows of Y, U and V, then these.
inline constexpr int kEdgeModes = 8, kEdgeNonZeros = 9, kEdgeWords = 10;

// For DC, and for AC. A step is in the units of its transform's output.
struct Quantizer {
  int steps[2];
  int reciprocals[2];
};

// Bits are in 16ths.
struct alignas(16) Prices {
  struct Segment {
    Quantizer luma, y2, chroma;
    int lambda;  // the squared error that is worth a 16th of a bit
    int chroma_lambda;
  } segments[kSegments];
  Bytes<16> picks[kSubblockModes];  // see Palette
  // By LevelClass. In contexts above 0 it includes saying that the block goes on.
  uint16_t level_bits[kBlockTypes][kBands][kContexts][16];
  uint16_t end_bits[kBlockTypes][kBands][kContexts];
  uint16_t start_bits[kBlockTypes];  // of saying so at the start of a block in context 0
  uint8_t subblock_bits[kSubblockModes][kSubblockModes][kSubblockModes];
};

// The decisions whose probabilities are chosen for each picture: tokens, and then these.
inline constexpr int kSegmentNodes = kTokenProbabilities, kSkipNode = kSegmentNodes + 3,
                     kNodes = kSkipNode + 1;

// Macroblocks are counted and written in runs of this many.
inline constexpr int kRunMacroblocks = 8;
// Decisions are coded in slices of this many. A partition starts a new one.
inline constexpr int kSliceDecisions = 2048;
inline constexpr int kRanges = 128;  // the coder's range is from 128 to 255

// For each range that a slice may start with: the one that it ends with, and its length in bits.
struct alignas(16) SliceMap {
  uint8_t ends[kRanges];
  uint16_t bits[kRanges];
};

struct Slice {
  uint32_t bit;
  uint32_t range;
  // What it adds to the last two words that it reaches, which it shares with later slices.
  uint64_t tail[2];
  int tail_word;
};

struct alignas(16) Summary {
  // A frame starts at even coordinates, and is never empty.
  GRIDFILL_HD Rect rect() const {
    if (right == 0) return {0, 0, 1, 1};
    const int x = -minus_left & ~1, y = -minus_top & ~1;
    return {x, y, right - x, bottom - y};
  }
  GRIDFILL_HD int columns() const { return CeilDiv(rect().width, 16); }
  GRIDFILL_HD int rows() const { return CeilDiv(rect().height, 16); }

  Prices prices;
  int minus_left, minus_top, right, bottom;  // of the pixels to be coded; each is a maximum
  uint32_t ticket;
  uint32_t translucent;
  uint32_t replaces;  // 0 if the frame can be laid over the one before
  uint32_t overflow;
  uint32_t counts[kNodes][2];
  uint8_t probabilities[kNodes];
  struct {
    int first_slice;
    int decisions;  // a multiple of 32
    int first_word;
    int size_bytes;
  } partitions[kPartitions];
};

// Where each lane's decisions start, within their run.
struct alignas(16) LaneStarts {
  uint16_t at[kPartitions][kLanes];
};

// Places everything in a picture's scratch memory. Later steps reuse what earlier ones are done
// with.
class Memory {
 public:
  GRIDFILL_HD explicit Memory(const Params& params)
      : base_(params.scratch),
        columns_(CeilDiv(params.input.width, 16)),
        macroblocks_(columns_ * CeilDiv(params.input.height, 16)),
        slices_(params.settings.room_slices) {}

  // The most that there can be.
  GRIDFILL_HD int macroblock_count() const { return macroblocks_; }
  GRIDFILL_HD int run_count() const { return CeilDiv(macroblocks_, kRunMacroblocks); }
  GRIDFILL_HD int edge_count() const { return columns_ * kEdgeWords; }
  // A bit for each decision. The coded partitions get as many.
  GRIDFILL_HD int word_count() const { return slices_ * (kSliceDecisions / 32); }

  GRIDFILL_HD Summary& summary() const { return *At<Summary>(0); }
  GRIDFILL_HD Handover* edges() const { return At<Handover>(edges_at()); }
  GRIDFILL_HD Macroblock* macroblocks() const { return At<Macroblock>(macroblocks_at()); }
  GRIDFILL_HD LaneStarts* lane_starts() const { return At<LaneStarts>(lane_starts_at()); }
  // For each run and partition: how many decisions it has, and later where they start.
  GRIDFILL_HD uint32_t* runs() const { return At<uint32_t>(runs_at()); }
  GRIDFILL_HD uint32_t* decision_bits() const { return At<uint32_t>(bits_at()); }

  GRIDFILL_HD MacroblockPixels* pixels() const { return At<MacroblockPixels>(pixels_at()); }
  GRIDFILL_HD uint8_t* decision_probabilities() const { return At<uint8_t>(pixels_at()); }

  GRIDFILL_HD BlockLevels* levels() const { return At<BlockLevels>(levels_at()); }
  GRIDFILL_HD SliceMap* maps() const { return At<SliceMap>(levels_at()); }
  GRIDFILL_HD uint32_t* words() const { return At<uint32_t>(words_at()); }
  GRIDFILL_HD Slice* slices() const { return At<Slice>(slices_at()); }

  int64_t size_bytes() const {
    return std::max(After<BlockLevels>(levels_at(), macroblocks_ * kBlocks),
                    After<Slice>(slices_at(), slices_));
  }

 private:
  template <typename Value>
  GRIDFILL_HD Value* At(int64_t offset_bytes) const {
    return reinterpret_cast<Value*>(base_ + offset_bytes);
  }
  template <typename Value>
  GRIDFILL_HD static int64_t After(int64_t offset_bytes, int64_t count) {
    return offset_bytes + ((count * static_cast<int64_t>(sizeof(Value)) + 15) & ~15);
  }

  GRIDFILL_HD static int64_t edges_at() { return sizeof(Summary); }
  GRIDFILL_HD int64_t macroblocks_at() const { return After<Handover>(edges_at(), edge_count()); }
  GRIDFILL_HD int64_t lane_starts_at() const {
    return After<Macroblock>(macroblocks_at(), macroblocks_);
  }
  GRIDFILL_HD int64_t runs_at() const { return After<LaneStarts>(lane_starts_at(), macroblocks_); }
  GRIDFILL_HD int64_t bits_at() const {
    return After<uint32_t>(runs_at(), run_count() * kPartitions);
  }
  GRIDFILL_HD int64_t pixels_at() const { return After<uint32_t>(bits_at(), word_count()); }
  GRIDFILL_HD int64_t levels_at() const {
    return std::max(After<MacroblockPixels>(pixels_at(), macroblocks_),
                    After<uint8_t[kSliceDecisions]>(pixels_at(), slices_));
  }
  GRIDFILL_HD int64_t words_at() const { return After<SliceMap>(levels_at(), slices_); }
  GRIDFILL_HD int64_t slices_at() const { return After<uint32_t>(words_at(), word_count()); }

  uint8_t* base_;
  int columns_, macroblocks_, slices_;
};

struct Step : WarpStep {
  using Params = vp8::Params;
  static int Warps(const Params&) { return 1; }
};

}  // namespace gridfill::vp8
