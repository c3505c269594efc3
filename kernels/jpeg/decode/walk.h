// Walks a scan's codes in slices, many at a time.
//
// Only the first slice's starting state is known. The others start from a guess. A wrong walk soon
// falls into step with the right one, as Huffman codes resynchronise. So each slice is walked again
// from where the one before it ended, until no end changes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/decode/index.h"

namespace gridfill {

// How many segments a stretch that never falls into step may cross. Its slices are walked one after
// the other, so the host is quicker at a longer one.
inline constexpr int kSettlePasses = 4;

class ScanWalker {
 public:
  // `words` and `lookup` are the index's, or copies of what the walks will read of them.
  GRIDFILL_HD ScanWalker(const IndexParams& p, const uint32_t* words, const SymbolLookup& lookup)
      : p_(p),
        words_(words),
        lookup_(lookup),
        end_(*p.end),
        scan_bits_(p.interval_ends[end_.intervals - 1]) {}

  GRIDFILL_HD int slice_count() const { return CeilDiv(scan_bits_, kSliceBits); }

  GRIDFILL_HD Slice Walk(int slice, WalkState from) const {
    return Walk(slice, from, IntervalAt(slice, from), [](auto...) {}, [](auto...) {});
  }

  // Walks a segment's slices again from the first, until one ends as it did before. Returns whether
  // the segment's own end changed.
  GRIDFILL_HD bool Rewalk(int segment, WalkState from) const {
    const int last = std::min((segment + 1) * kSegmentSlices, slice_count());
    for (int slice = segment * kSegmentSlices; slice < last; ++slice) {
      const Slice walked = Walk(slice, from);
      const bool same = walked.end == p_.slices[slice].end;
      p_.slices[slice] = walked;
      if (same) return false;
      from = walked.end;
    }
    return true;
  }

  // Notes the blocks that start in a settled slice, and returns the bits of a report.
  //
  // It starts as the slice before is said to end, and checks that it ends as it is said to itself.
  // If no slice finds a fault, then every one has followed the one true walk.
  GRIDFILL_HD uint64_t Index(int slice) const {
    const Slice before = slice == 0 ? Slice() : p_.slices[slice - 1];
    const int total = p_.index.frame.blocks();
    if (before.blocks >= total) return 0;
    const int interval = IntervalAt(slice, before.end);
    int limit = std::min((interval + 1) * p_.interval_blocks(), total);
    bool faulty = before.blocks < interval * p_.interval_blocks();
    bool whole = false;
    const auto on_symbol = [&](int blocks, int k, Symbol symbol, uint32_t window, int position) {
      const int block = before.blocks + blocks;
      if (block >= limit) return;
      faulty |= !symbol.valid();
      if (k == 0) p_.index.blocks[block] = {position, symbol.Value(window)};
      if (block + 1 < total || k + symbol.advance() < kBlockSamples) return;
      whole = true;
      // A file that was cut and padded with zeros would go on after its last block.
      faulty |= !end_.has_marker && scan_bits_ - position >= 8;
    };
    const auto on_interval_end = [&](int blocks, bool last) {
      faulty |= !whole && (last || before.blocks + blocks != limit);
      limit = std::min(limit + p_.interval_blocks(), total);
    };
    const Slice walked = Walk(slice, before.end, interval, on_symbol, on_interval_end);
    const Slice said = p_.slices[slice];
    faulty |= whole ? said.blocks < total
                    : walked.end != said.end || before.blocks + walked.blocks != said.blocks;
    return (whole ? kScanWhole : 0) | (faulty ? kScanFaulty : 0);
  }

 private:
  // The first interval that ends after the slice's first symbol starts, or else the last one.
  GRIDFILL_HD int IntervalAt(int slice, WalkState from) const {
    const int position = slice * kSliceBits + from.skipped_bits;
    int low = 0;
    for (int high = end_.intervals - 1; low < high;) {
      const int middle = (low + high) / 2;
      p_.interval_ends[middle] > position ? high = middle : low = middle + 1;
    }
    return low;
  }

  // Passes every symbol that starts in the slice. Each step moves on by at least one bit.
  template <typename OnSymbol, typename OnIntervalEnd>
  GRIDFILL_HD Slice Walk(int slice, WalkState from, int interval, OnSymbol on_symbol,
                         OnIntervalEnd on_interval_end) const {
    const int slice_end = (slice + 1) * kSliceBits;
    const int first_chroma = p_.index.frame.luma_blocks();
    BitReader bits(words_, slice * kSliceBits + from.skipped_bits);
    int interval_end = p_.interval_ends[interval];
    int k = from.coefficient;
    int place = from.place;
    int blocks = 0;
    if (bits.position() >= interval_end) return {};
    while (bits.position() < slice_end) {
      const int table = 2 * std::max(place - first_chroma + 1, 0) + (k > 0 ? 1 : 0);
      const uint32_t window = bits.Peek();
      const Symbol symbol = lookup_.Find(p_.index.tables->listed, table, window);
      const int left = interval_end - bits.position();
      bits.Skip(std::min(symbol.bits(), left));
      // A symbol that does not fit is the padding before a marker.
      if (symbol.bits() <= left) {
        on_symbol(blocks, k, symbol, window, bits.position());
        k += symbol.advance();
        if (k >= kBlockSamples) {
          k = 0;
          ++blocks;
          place = place + 1 == p_.table_period ? 0 : place + 1;
        }
      }
      if (symbol.bits() < left) continue;
      k = place = 0;
      if (interval + 1 < end_.intervals) interval_end = p_.interval_ends[++interval];
      const bool last = interval_end == bits.position();  // or the next one is empty
      on_interval_end(blocks, last);
      if (last) return {{}, blocks};
    }
    return {{static_cast<uint8_t>(bits.position() - slice_end), static_cast<uint8_t>(k),
             static_cast<uint8_t>(place)},
            blocks};
  }

  const IndexParams& p_;
  const uint32_t* words_;
  const SymbolLookup& lookup_;
  const ScanEnd end_;
  const int scan_bits_;
};

// Each component's sum of DC differences over some units. A restart sets them back to 0.
struct DcSums {
  GRIDFILL_HD DcSums operator+(const DcSums& later) const {
    if (later.restarted) return later;
    return {luma + later.luma, blue + later.blue, red + later.red, restarted};
  }

  uint32_t luma = 0;  // unsigned, so that they may wrap
  uint32_t blue = 0;
  uint32_t red = 0;
  int restarted = 0;
};

// Adds a unit's differences to `sums`. With kStore, each is replaced by the sum so far.
template <bool kStore>
GRIDFILL_HD DcSums AddUnitDcs(const IndexParams& p, int unit, DcSums sums) {
  const JpegFrame& frame = p.index.frame;
  if (unit % p.interval_units == 0) sums = {.restarted = 1};
  BlockStart* block = p.index.blocks + unit * frame.unit_blocks();
  const auto add = [&](uint32_t& sum) {
    sum += block->dc;
    if (kStore) block->dc = static_cast<int16_t>(sum);  // libjpeg keeps 16 bits too
    ++block;
  };
  for (int i = 0; i < frame.luma_blocks(); ++i) add(sums.luma);
  if (frame.components == 1) return sums;
  add(sums.blue);
  add(sums.red);
  return sums;
}

}  // namespace gridfill
