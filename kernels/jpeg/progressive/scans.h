// A progressive JPEG, as the host hands it to the kernels.
//
// Such a file has several scans. Each adds a band of coefficients, or one more bit of them, to the
// blocks of some components. Together they give every bit of every coefficient exactly once.
#pragma once

#include <cstdint>

#include "kernels/jpeg/tables.h"

namespace gridfill {

// Encoders write 6 to 15 scans. A scan has a Huffman table for each of its components.
inline constexpr int kMaxProgressiveScans = 22;
inline constexpr int kMaxProgressiveTables = 24;

// One thread block walks a file, with this many threads that each take some of its scans.
inline constexpr int kScanWalkers = 4;
// A scan is walked in parts, so that the next one over the same blocks can follow a step behind.
inline constexpr int kScanParts = 64;

// A block has at most 63 symbols of 31 bits, and a reader loads two words ahead.
inline constexpr int kSpareScanWords = 68;

struct ProgressiveScan {
  GRIDFILL_HD bool is_dc() const { return first == 0; }
  GRIDFILL_HD int PartStart(int part) const { return units * part / kScanParts; }

  int first;  // of its band of coefficients, in zigzag order
  int last;
  int shift;  // the lowest bit that it gives of them
  bool refines;
  // It codes `units` times `places` blocks, from `first_place` of the frame's units. A scan of luma
  // alone is `by_rows` instead: its units are single blocks, in the order of the picture's rows.
  bool by_rows;
  int units;
  int first_place;
  int places;
  int table;           // that of its first component; the others' follow
  int position;        // of its first bit among the words
  int interval_units;  // between restart markers
  int first_interval;  // among the file's
  int first_entry;     // in the index, which has one for each of its blocks
  int first_mask;      // likewise, for an AC scan
  int lag_steps;       // how many AC scans of its component come before it
  int walker;
};

// For the first 8 bits of a code: its length times 256 plus its symbol, or 0 if it is longer.
struct alignas(16) ShortCodes {
  uint16_t entries[kMaxProgressiveTables][256];
};

// The scans' unstuffed words follow this, and then the position at which each interval ends.
struct ProgressiveHeader {
  GRIDFILL_HD const uint32_t* words() const { return reinterpret_cast<const uint32_t*>(this + 1); }
  GRIDFILL_HD const int* interval_ends() const {
    return reinterpret_cast<const int*>(words() + word_count + kSpareScanWords);
  }

  ShortCodes short_codes;
  HuffmanTable tables[kMaxProgressiveTables];
  BlockScaling scaling;
  ProgressiveScan scans[kMaxProgressiveScans];
  int scan_count;
  int step_count;  // the parts, and the longest lag
  int word_count;
};

// A copy of the file, and what a walk of its scans finds, in one buffer. With it, blocks can be
// decoded in any order.
struct ProgressiveIndex {
  static int64_t SizeBytes(const JpegFrame& frame, int file_bytes, int entry_count) {
    return PitchBytes(file_bytes) + frame.blocks() * int64_t{sizeof(uint64_t)} +
           entry_count * int64_t{sizeof(int)};
  }
  static ProgressiveIndex At(const JpegFrame& frame, int file_bytes, uint8_t* buffer) {
    auto* masks = reinterpret_cast<uint64_t*>(buffer + PitchBytes(file_bytes));
    return {frame, reinterpret_cast<ProgressiveHeader*>(buffer), masks,
            reinterpret_cast<int*>(masks + frame.blocks())};
  }

  JpegFrame frame;
  ProgressiveHeader* file;
  // For the walk alone. Bit k is set once a block's k-th coefficient is known not to be 0.
  uint64_t* masks;
  // In a DC scan: the bits that it adds to a block's value. In an AC scan: twice the position of
  // the block's bits, plus 1 if it lies in a run of blocks that have no symbols.
  int* entries;
};

}  // namespace gridfill
