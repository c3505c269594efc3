#include "kernels/jpeg/decode/index.h"

namespace gridfill {
namespace {

// A block has at most 63 AC symbols of 31 bits, and a reader loads two words ahead.
constexpr int kSpareWords = 68;

int TablePeriod(const JpegScan& scan) {
  for (int i = 2; i < 2 * scan.frame.components; ++i) {
    if (scan.tables.huffman[i] != scan.tables.huffman[i % 2]) return scan.frame.unit_blocks();
  }
  return 1;
}

template <typename Element>
int64_t After(int64_t at, int64_t count) {
  return RoundUp<int64_t>(at + count * sizeof(Element), 256);
}

}  // namespace

IndexLayout::IndexLayout(const JpegScan& scan, int64_t scan_bytes)
    : sizes_{
          .index = {scan.frame, static_cast<int>(8 * scan_bytes)},
          .interval_units = scan.restart_units > 0 ? scan.restart_units : scan.frame.unit_count(),
          .table_period = TablePeriod(scan)},
      words_at_(After<IndexTables>(0, 1)),
      blocks_at_(After<uint32_t>(words_at_, sizes_.segment_count() * kSegmentWords + kSpareWords)),
      index_bytes_(After<BlockStart>(blocks_at_, scan.frame.blocks())),
      chunks_at_(After<ScanEnd>(0, 1)),
      interval_ends_at_(After<ScanCount>(chunks_at_, sizes_.chunk_count())),
      slices_at_(After<int>(interval_ends_at_, sizes_.interval_count())),
      scratch_bytes_(After<Slice>(slices_at_, sizes_.segment_count() * kSegmentSlices)) {}

JpegIndex IndexLayout::IndexAt(uint8_t* index) const {
  return {sizes_.index.frame, sizes_.index.most_bits, reinterpret_cast<IndexTables*>(index),
          reinterpret_cast<uint32_t*>(index + words_at_),
          reinterpret_cast<BlockStart*>(index + blocks_at_)};
}

IndexParams IndexLayout::ParamsAt(const uint8_t* scan, uint8_t* index, uint8_t* scratch) const {
  IndexParams params = sizes_;
  params.index = IndexAt(index);
  params.scan = scan;
  params.chunks = reinterpret_cast<ScanCount*>(scratch + chunks_at_);
  params.end = reinterpret_cast<ScanEnd*>(scratch);
  params.interval_ends = reinterpret_cast<int*>(scratch + interval_ends_at_);
  params.slices = reinterpret_cast<Slice*>(scratch + slices_at_);
  return params;
}

}  // namespace gridfill
