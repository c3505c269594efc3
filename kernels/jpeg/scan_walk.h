// Counts the blocks in a slice of a JPEG's coded data.
//
// The hardware decoder reports success on a scan that ends early, and fills the missing blocks with
// whatever picture it decoded before. So no scan reaches it until it is known to be whole.
//
// Huffman codes fall back into step by themselves. So every slice is first walked from a guess, and
// then again from where its neighbour ended, until no start changes.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

inline constexpr int kScanSlices = 512;

// Each of the four tables has an entry for the top 11 bits of a code, and then one for each 16-bit
// code whose top five bits are ones. An entry holds the bits to skip, and above them the
// coefficients passed; 0 is no code.
inline constexpr int kCodeEntries = 4096;
inline constexpr int kFirstLongCode = 0xf800;
inline constexpr int kEndOfBlock = 128;  // more than any run could pass

struct ScanParams {
  const uint32_t* words;          // without stuffing or markers, and with two words to spare
  const uint32_t* interval_ends;  // in bits
  uint8_t* whole;                 // set to 1 or 0
  int intervals;
  uint32_t slice_bits;
  int max_rounds;
  int luma_blocks;
  int cycle_blocks;  // after which the tables repeat
  int interval_blocks;
  int total_blocks;
};

struct ScanPlace {
  uint32_t bit = 0;
  int16_t block = 0;        // within the cycle
  int16_t coefficient = 0;  // the next one in that block

  GRIDFILL_HD bool operator==(const ScanPlace& other) const {
    return bit == other.bit && block == other.block && coefficient == other.coefficient;
  }
};

struct SliceCount {
  ScanPlace end;
  int first_blocks = -1;  // up to the first interval's end; -1 if none ends in the slice
  int last_blocks = 0;    // since the last one's end
  int first_interval = 0;
  bool sound = true;
};

// The next 32 bits from any place, most significant first.
class BitReader {
 public:
  GRIDFILL_HD BitReader(const uint32_t* words, uint32_t bit)
      : words_(words), at_(bit / 32), high_(Load(at_)), low_(Load(at_ + 1)) {}

  // `bit` is at most 32 past the last one asked for.
  GRIDFILL_HD uint32_t Peek(uint32_t bit) {
    if (bit / 32 != at_) {
      high_ = low_;
      low_ = Load(++at_ + 1);
    }
    return static_cast<uint32_t>((uint64_t{high_} << 32 | low_) << bit % 32 >> 32);
  }

 private:
  GRIDFILL_HD uint32_t Load(uint32_t index) const {
#ifdef __CUDA_ARCH__
    return __byte_perm(__ldg(words_ + index), 0, 0x0123);
#else
    return __builtin_bswap32(words_[index]);
#endif
  }

  const uint32_t* words_;
  uint32_t at_;
  uint32_t high_;
  uint32_t low_;
};

GRIDFILL_HD int BlocksInInterval(const ScanParams& p, int interval) {
  return interval + 1 < p.intervals ? p.interval_blocks
                                    : p.total_blocks - interval * p.interval_blocks;
}

// Walks from `at` to the first symbol that starts in a later slice.
GRIDFILL_HD SliceCount WalkSlice(const ScanParams& p, const uint16_t* codes, int slice,
                                 ScanPlace at) {
  const uint32_t total_bits = p.interval_ends[p.intervals - 1];
  const uint32_t limit =
      (slice + 1) * p.slice_bits < total_bits ? (slice + 1) * p.slice_bits : total_bits;
  SliceCount count;
  if (slice * p.slice_bits >= total_bits) return count;  // idle, and must not pass changes on
  count.end = at;
  if (at.bit >= limit) return count;
  int interval = 0;
  for (int span = p.intervals; span > 1; span -= span / 2) {
    if (p.interval_ends[interval + span / 2 - 1] <= at.bit) interval += span / 2;
  }
  uint32_t bit = at.bit;
  int block = at.block;
  int coefficient = at.coefficient;
  BitReader reader(p.words, bit);
  while (bit < limit) {
    const uint32_t interval_end = p.interval_ends[interval];
    bool ends = false;
    while (bit < limit && !ends) {
      const uint32_t code = reader.Peek(bit) >> 16;
      const int table = (block < p.luma_blocks ? 0 : 2) + (coefficient == 0 ? 0 : 1);
      const uint32_t entry =
          codes[table * kCodeEntries +
                (code < kFirstLongCode ? code >> 5 : code - (65536 - kCodeEntries))];
      const uint32_t left_bits = interval_end - bit;
      if (entry % 256 > left_bits || (entry == 0 && left_bits < 8)) {
        count.sound &= left_bits < 8;  // padding; ones are no code
        ends = true;
        break;
      }
      count.sound &= entry != 0;
      bit += entry == 0 ? 1 : entry % 256;
      coefficient += entry / 256;
      if (coefficient >= 64) {
        count.sound &= coefficient == 64 || coefficient >= kEndOfBlock;
        coefficient = 0;
        block = block + 1 == p.cycle_blocks ? 0 : block + 1;
        ++count.last_blocks;
      }
      ends = bit == interval_end;
    }
    if (!ends) break;
    count.sound &= coefficient == 0;
    if (count.first_blocks < 0) {
      count.first_blocks = count.last_blocks;
      count.first_interval = interval;
    } else {
      count.sound &= count.last_blocks == BlocksInInterval(p, interval);
    }
    bit = interval_end;
    block = coefficient = count.last_blocks = 0;
    ++interval;
  }
  count.end = {bit, static_cast<int16_t>(block), static_cast<int16_t>(coefficient)};
  return count;
}

// Each slice started where the one before it ended.
GRIDFILL_HD bool IsWhole(const ScanParams& p, const SliceCount* counts) {
  int blocks = 0;
  for (int i = 0; i < kScanSlices; ++i) {
    const SliceCount& count = counts[i];
    if (!count.sound) return false;
    if (count.first_blocks >= 0) {
      if (blocks + count.first_blocks != BlocksInInterval(p, count.first_interval)) return false;
      blocks = 0;
    }
    blocks += count.last_blocks;
  }
  return true;
}

}  // namespace gridfill
