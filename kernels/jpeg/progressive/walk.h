// Walks the scans of a progressive JPEG, and decodes single blocks from what the walk found. Every
// function is safe on any coded data, and on an index that is wrong.
//
// A scan that refines coefficients has a bit for each one that is already known not to be 0. So it
// can be read only from its start, and after the scans before it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/decode/symbols.h"
#include "kernels/jpeg/progressive/scans.h"

namespace gridfill {

class CodeReader {
 public:
  // `short_codes` are the file's, or a copy.
  GRIDFILL_HD CodeReader(const ProgressiveHeader& file, const ShortCodes& short_codes, int table)
      : short_(short_codes.entries[table]), listed_(file.tables[table]) {}

  GRIDFILL_HD HuffmanCode Find(uint32_t window) const {
    const int entry = short_[window >> 24];
    return entry != 0 ? HuffmanCode{entry >> 8, entry & 255}
                      : SearchCode(listed_, static_cast<int>(window >> 16));
  }

 private:
  const uint16_t* short_;
  const HuffmanTable& listed_;
};

// Reads one block's part of an AC scan, and adds its new coefficients to `nonzero`. `run` counts
// the coming blocks that have no symbols. Returns false if the codes are not valid.
//
// It calls `on_new(k, value)` for a coefficient that had been 0. It calls
// `on_known(mask, position)` for others, each of which has one bit from that position on.
template <typename OnNew, typename OnKnown>
GRIDFILL_HD bool ReadBand(const ProgressiveScan& scan, const CodeReader& codes, BitReader& bits,
                          int& run, uint64_t& nonzero, OnNew on_new, OnKnown on_known) {
  const uint64_t band = (~uint64_t{0} << scan.first) & (~uint64_t{0} >> (63 - scan.last));
  const int most_value_bits = scan.refines ? 1 : 15 - scan.shift;
  // What is still ahead.
  uint64_t zeros = band & ~nonzero;
  uint64_t known = band & nonzero;
  while (run == 0 && (zeros | known) != 0) {
    const uint32_t window = bits.Peek();
    const auto [length, symbol] = codes.Find(window);
    const int value_bits = symbol % 16;
    int skipped = symbol / 16;
    if (length == 0 || value_bits > most_value_bits) return false;
    if (value_bits == 0 && symbol != kSixteenZeros) {
      run = (1 << skipped) + BitsAfter(window, length, skipped);
      bits.Skip(length + skipped);
      break;
    }
    for (; skipped > 0; --skipped) zeros &= zeros - 1;
    if (zeros == 0) return false;
    const uint64_t target = zeros & ~(zeros - 1);
    const uint64_t passed = known & (zeros ^ (zeros - 1));
    zeros ^= target;
    known ^= passed;
    on_known(passed, bits.position() + length + value_bits);
    bits.Jump(length + value_bits + CountSetBits(passed));
    if (value_bits == 0) continue;
    nonzero |= target;
    on_new(LowestSetBit(target), SignedBitsAfter(window, length, value_bits) * (1 << scan.shift));
  }
  if (run == 0) return true;
  --run;
  on_known(known, bits.position());
  bits.Jump(CountSetBits(known));
  return true;
}

// Where the walk of a scan stands.
struct ScanProgress {
  int position;
  int run;
  int dcs[kMaxComponents];
  bool faulty;
};

class PartWalker {
 public:
  GRIDFILL_HD PartWalker(const ProgressiveIndex& index, const ShortCodes& short_codes,
                         const ProgressiveScan& scan, ScanProgress& progress)
      : index_(index), short_codes_(short_codes), scan_(scan), progress_(progress) {}

  // Fills in the index for this step's part of the scan, if it has one. All scans must have taken
  // the step before. Each interval must end in its last byte, which proves the walk right.
  GRIDFILL_HD void Step(int step) const {
    const int part = step - scan_.lag_steps;
    if (step == 0) progress_ = {scan_.position};
    if (part < 0 || part >= kScanParts) return;
    const int part_end = scan_.PartStart(part + 1);
    for (int unit = scan_.PartStart(part); unit < part_end && !progress_.faulty;) {
      const int interval = unit / scan_.interval_units;
      const int interval_end = std::min((interval + 1) * scan_.interval_units, scan_.units);
      const int limit = index_.file->interval_ends()[scan_.first_interval + interval];
      const int end = std::min(part_end, interval_end);
      const bool good = scan_.is_dc() ? WalkDcs(unit, end, limit) : WalkAcs(unit, end, limit);
      if (end == interval_end) progress_ = {limit, 0, {}, limit - progress_.position >= 8};
      progress_.faulty |= !good;
      unit = end;
    }
  }

 private:
  GRIDFILL_HD bool WalkDcs(int unit, int end, int limit) const {
    BitReader bits(index_.file->words(), progress_.position);
    const int first_component = index_.frame.ComponentAt(scan_.first_place);
    int* entry = index_.entries + scan_.first_entry + unit * scan_.places;
    for (; unit < end; ++unit) {
      for (int place = scan_.first_place; place < scan_.first_place + scan_.places; ++place) {
        const uint32_t window = bits.Peek();
        if (scan_.refines) {
          *entry++ = BitsAfter(window, 0, 1) << scan_.shift;
          bits.Skip(1);
          continue;
        }
        const int nth = index_.frame.ComponentAt(place) - first_component;
        const auto [length, value_bits] =
            CodeReader(*index_.file, short_codes_, scan_.table + nth).Find(window);
        bits.Skip(length + value_bits);
        const int dc = progress_.dcs[nth] += SignedBitsAfter(window, length, value_bits);
        const int value = *entry++ = dc * (1 << scan_.shift);
        if (length == 0 || value != static_cast<int16_t>(value)) return false;
      }
      if (bits.position() > limit) return false;
    }
    progress_.position = bits.position();
    return true;
  }

  GRIDFILL_HD bool WalkAcs(int block, int end, int limit) const {
    const CodeReader codes(*index_.file, short_codes_, scan_.table);
    BitReader bits(index_.file->words(), progress_.position);
    int run = progress_.run;
    int* entries = index_.entries + scan_.first_entry;
    uint64_t* masks = index_.masks + scan_.first_mask;
    // Each mask is loaded a block early, as there is no other thread to hide the wait.
    const auto load = [&](int at) { return scan_.lag_steps > 0 && at < end ? masks[at] : 0; };
    const auto ignore = [](auto, int) {};
    for (uint64_t next = load(block); block < end; ++block) {
      uint64_t nonzero = next;
      next = load(block + 1);
      entries[block] = 2 * bits.position() + (run > 0 ? 1 : 0);
      if (!ReadBand(scan_, codes, bits, run, nonzero, ignore, ignore) || bits.position() > limit) {
        return false;
      }
      masks[block] = nonzero;
    }
    progress_.position = bits.position();
    progress_.run = run;
    return true;
  }

  const ProgressiveIndex& index_;
  const ShortCodes& short_codes_;
  const ProgressiveScan scan_;
  ScanProgress& progress_;
};

// A source of blocks, for decode/blocks.h.
struct ProgressiveBlocks {
  GRIDFILL_HD const JpegFrame& frame() const { return index.frame; }

  template <typename Visit>
  GRIDFILL_HD bool Read(Point unit, int place, Visit visit) const {
    const ProgressiveHeader& file = *index.file;
    int16_t values[kBlockSamples];
    int dc = 0;
    uint64_t nonzero = 0;
    bool good = true;
    for (int i = 0; i < file.scan_count; ++i) {
      const ProgressiveScan scan = file.scans[i];
      if (place < scan.first_place || place >= scan.first_place + scan.places * Span(scan))
        continue;
      const int entry = index.entries[scan.first_entry + NumberIn(scan, unit, place)];
      if (scan.is_dc()) {
        dc |= entry;
        continue;
      }
      const auto on_new = [&](int k, int value) { values[k] = static_cast<int16_t>(value); };
      const auto on_known = [&](uint64_t mask, int position) {
        for (; mask != 0; mask &= mask - 1, ++position) {
          const int more = static_cast<int>(file.words()[position / 32] >> (31 - position % 32) & 1)
                           << scan.shift;
          int16_t& value = values[LowestSetBit(mask)];
          value = static_cast<int16_t>(value < 0 ? value - more : value + more);
        }
      };
      BitReader bits(file.words(), std::clamp(entry >> 1, 0, 32 * file.word_count));
      int run = entry & 1;
      good &= ReadBand(scan, CodeReader(file, file.short_codes, scan.table), bits, run, nonzero,
                       on_new, on_known);
    }
    visit(0, static_cast<int16_t>(dc));
    for (; nonzero != 0; nonzero &= nonzero - 1) {
      visit(LowestSetBit(nonzero), values[LowestSetBit(nonzero)]);
    }
    return good;
  }

  // How many places of the frame's unit each of a scan's places stands for.
  GRIDFILL_HD int Span(const ProgressiveScan& scan) const {
    return scan.by_rows ? frame().luma_blocks() : 1;
  }

  GRIDFILL_HD int NumberIn(const ProgressiveScan& scan, Point unit, int place) const {
    if (!scan.by_rows) return frame().UnitNumber(unit) * scan.places + place - scan.first_place;
    const Point corner = frame().Corner(unit, place);
    return corner.y / kBlockSide * CeilDiv(frame().size.width, kBlockSide) + corner.x / kBlockSide;
  }

  const ProgressiveIndex& index;
};

}  // namespace gridfill
