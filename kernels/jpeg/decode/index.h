// A scan's index: where each block's bits start, and its DC value. With it, blocks can be decoded
// in any order.
//
// It is built in six launches:
//   count, unstuff  Drop the scan's markers and stuffed bytes (unstuff.h).
//   sync, settle    Find the decoder's state at the start of each slice of the bits (walk.h).
//   index           Walk each slice from that state, note its blocks, and prove the states right.
//   dc              Add up the DC differences.
// Each is safe on any bytes. The index can be trusted only if the reports add up to kScanWhole.
#pragma once

#include <cstdint>

#include "kernels/grid/variant.h"
#include "kernels/jpeg/decode/symbols.h"

namespace gridfill {

// Bit positions fit an int.
inline constexpr int64_t kMaxScanBytes = int64_t{64} << 20;

inline constexpr int kChunkBytes = 8192;  // what one thread block unstuffs
inline constexpr int kSliceWords = 33;  // odd, so that the threads' slices start in distinct banks
inline constexpr int kSliceBits = 32 * kSliceWords;
inline constexpr int kSegmentSlices = 128;  // what one thread block walks
inline constexpr int kSegmentWords = kSegmentSlices * kSliceWords;

// The bits of a report.
inline constexpr uint64_t kScanWhole = 1;
inline constexpr uint64_t kScanFaulty = 2;

struct BlockStart {
  int ac_position;  // of the bit after its DC value
  int dc;           // until the last launch, its difference from its component's block before
};

struct IndexTables {
  SymbolLookup lookup;
  BlockScaling scaling;
  JpegTables listed;
};

// Pointers into one buffer.
struct JpegIndex {
  JpegFrame frame;
  int most_bits;  // no valid position lies beyond this, and `words` has room for a block after it
  IndexTables* tables;
  uint32_t* words;  // the unstuffed scan
  BlockStart* blocks;
};

// What some of a scan's bytes hold, up to the marker that ends it.
struct ScanCount {
  GRIDFILL_HD ScanCount operator+(const ScanCount& later) const {
    return ended ? *this : ScanCount{bytes + later.bytes, restarts + later.restarts, later.ended};
  }

  int bytes = 0;  // of coded data
  int restarts = 0;
  int ended = 0;
};

// An interval is the data between two restart markers, or all of a scan that has none.
struct ScanEnd {
  int intervals;   // that were found, but no more than the frame needs
  int has_marker;  // rather than ending with the file
};

// Where a walk stands as it enters a slice. All zeros is the state at the start of an interval.
struct alignas(4) WalkState {
  bool operator==(const WalkState&) const = default;

  uint8_t skipped_bits;  // by the last symbol of the slice before
  uint8_t coefficient;
  uint8_t place;
};

struct alignas(8) Slice {
  WalkState end;
  int blocks;  // that end in it; once settled, in it and before it
};

// Extents are one wide. Their rows are chunks for the first two launches, segments for sync and
// index, and the whole scan for the other two.
struct IndexParams {
  GRIDFILL_HD int chunk_count() const { return scan_bytes() / kChunkBytes + 1; }
  GRIDFILL_HD int segment_count() const { return index.most_bits / (32 * kSegmentWords) + 1; }
  GRIDFILL_HD int scan_bytes() const { return index.most_bits / 8; }
  GRIDFILL_HD int interval_blocks() const { return interval_units * index.frame.unit_blocks(); }
  GRIDFILL_HD int interval_count() const {
    return CeilDiv(index.frame.unit_count(), interval_units);
  }

  JpegIndex index;
  const uint8_t* scan;  // to the end of the file, and padded to a multiple of 16 bytes
  ScanCount* chunks;
  ScanEnd* end;
  int* interval_ends;  // positions
  Slice* slices;
  int interval_units;
  // After how many blocks the Huffman tables repeat. Where all components share theirs this is 1,
  // as a walk could then never tell its place in the unit, and does not need to.
  int table_period;
  Point origin;
};

// The memory for indexing a scan of `scan_bytes`, which is at most kMaxScanBytes.
class IndexLayout {
 public:
  IndexLayout(const JpegScan& scan, int64_t scan_bytes);

  int64_t index_bytes() const { return index_bytes_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }

  JpegIndex IndexAt(uint8_t* index) const;
  IndexParams ParamsAt(const uint8_t* scan, uint8_t* index, uint8_t* scratch) const;

 private:
  IndexParams sizes_;  // without its pointers
  int64_t words_at_, blocks_at_, index_bytes_;
  int64_t chunks_at_, interval_ends_at_, slices_at_, scratch_bytes_;
};

// The kernels report to `report`.
Rounds IndexRounds(const IndexParams& params, const JpegTables& tables, uint64_t* report);
int64_t IndexCostNs(const JpegFrame& frame, int64_t scan_bytes);

// Fills every `step`-th entry of `to`, from `first` on.
GRIDFILL_HD void PrepareTables(const JpegTables& from, IndexTables& to, int first, int step) {
  for (int i = first; i < SymbolLookup::kEntries; i += step) to.lookup.Fill(from, i);
  for (int i = first; i < BlockScaling::kEntries; i += step) to.scaling.Fill(from.quantization, i);
  for (int i = first; i < static_cast<int>(sizeof from); i += step) {
    reinterpret_cast<uint8_t*>(&to.listed)[i] = reinterpret_cast<const uint8_t*>(&from)[i];
  }
}

}  // namespace gridfill
