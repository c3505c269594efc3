// Reads Huffman codes, and the values that follow them, from a string of bits.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"
#include "kernels/jpeg/tables.h"

namespace gridfill {

// Reads words whose highest bit comes first. It loads up to two words beyond its position.
class BitReader {
 public:
  GRIDFILL_HD BitReader(const uint32_t* words, int position)
      : words_(words),
        position_(position),
        high_(words[position >> 5]),
        low_(words[(position >> 5) + 1]) {}

  GRIDFILL_HD int position() const { return position_; }
  // The next 32 bits.
  GRIDFILL_HD uint32_t Peek() const { return BitsFrom(high_, low_, position_); }
  // `bits` is below 32.
  GRIDFILL_HD void Skip(int bits) {
    const int before = position_;
    position_ += bits;
    if (((before ^ position_) & 32) == 0) return;
    high_ = low_;
    low_ = words_[(position_ >> 5) + 1];
  }
  // Any number of bits.
  GRIDFILL_HD void Jump(int bits) {
    if (bits < 32) return Skip(bits);
    *this = BitReader(words_, position_ + bits);
  }

 private:
  const uint32_t* words_;
  int position_;
  uint32_t high_;
  uint32_t low_;
};

// The `count` bits that follow the first `skipped` of `window`. Together they are at most 31.
GRIDFILL_HD int BitsAfter(uint32_t window, int skipped, int count) {
  return static_cast<int>(window << skipped >> 1 >> (31 - count));
}

// The same as a value, which is negative if it starts with a 0 bit.
GRIDFILL_HD int SignedBitsAfter(uint32_t window, int skipped, int count) {
  const int all = (1 << count) - 1;
  const int value = BitsAfter(window, skipped, count);
  return 2 * value > all ? value : value - all;
}

struct HuffmanCode {
  int length = 0;  // in bits; 0 if there is no such code
  int symbol = 0;
};

// The code that `prefix`, of 16 bits, starts with.
GRIDFILL_HD HuffmanCode SearchCode(const HuffmanTable& table, int prefix) {
  int first_code = 0;
  int first_index = 0;
  for (int length = 1; length <= 16; ++length) {
    const int count = table.counts[length - 1];
    const int rank = (prefix >> (16 - length)) - first_code;
    if (rank < count) return {length, table.symbols[(first_index + rank) & 255]};
    first_code = 2 * (first_code + count);
    first_index += count;
  }
  return {};
}

// What a code of a baseline file means, in 16 bits.
struct Symbol {
  static constexpr int kInvalidAdvance = 127;

  GRIDFILL_HD static Symbol Of(int code_bits, int value_bits, int advance) {
    return {static_cast<uint32_t>((code_bits + value_bits) | value_bits << 5 | advance << 9)};
  }

  // Of the code and its value together: 1 to 31.
  GRIDFILL_HD int bits() const { return packed & 31; }
  GRIDFILL_HD int value_bits() const { return packed >> 5 & 15; }
  // How many coefficients it passes, the one with its value included.
  GRIDFILL_HD int advance() const { return packed >> 9; }
  GRIDFILL_HD bool valid() const { return advance() != kInvalidAdvance; }

  // `window` starts with the code.
  GRIDFILL_HD int Value(uint32_t window) const {
    return SignedBitsAfter(window, bits() - value_bits(), value_bits());
  }

  uint32_t packed;
};

// The symbol of the code that `prefix`, of 16 bits, starts with. Even tables are DC tables.
GRIDFILL_HD Symbol SearchSymbol(const JpegTables& tables, int table, int prefix) {
  const auto [length, symbol] = SearchCode(tables.huffman[table], prefix);
  if (length == 0) return Symbol::Of(16, 0, Symbol::kInvalidAdvance);
  const int value_bits = symbol % 16;
  const bool ends = table % 2 == 1 && value_bits == 0 && symbol != kSixteenZeros;
  return Symbol::Of(length, value_bits, ends ? kBlockSamples : symbol / 16 + 1);
}

// Finds nearly every symbol in one look-up, and is small enough for shared memory.
//
// Most prefixes are told apart by their first ten bits. Long codes start with many ones, so each
// prefix from kFirstLongPrefix on has an entry to itself. An entry of 0 means that the code is
// neither short nor among those, and must be searched for.
struct alignas(16) SymbolLookup {
  static constexpr int kShortBits = 10;
  static constexpr int kFirstLongPrefix = 0xFE00;
  static constexpr int kShortEntries = kFirstLongPrefix >> (16 - kShortBits);
  static constexpr int kTableEntries = kShortEntries + 0x10000 - kFirstLongPrefix;
  static constexpr int kEntries = 2 * kMaxComponents * kTableEntries;

  GRIDFILL_HD void Fill(const JpegTables& tables, int entry) {
    const int index = entry % kTableEntries;
    const bool is_short = index < kShortEntries;
    const Symbol symbol = SearchSymbol(
        tables, entry / kTableEntries,
        is_short ? index << (16 - kShortBits) : index - kShortEntries + kFirstLongPrefix);
    const bool known =
        !is_short || !symbol.valid() || symbol.bits() - symbol.value_bits() <= kShortBits;
    entries[entry] = known ? symbol.packed : 0;
  }

  GRIDFILL_HD Symbol Find(const JpegTables& tables, int table, uint32_t window) const {
    const int prefix = static_cast<int>(window >> 16);
    const int index =
        std::max(prefix >> (16 - kShortBits), prefix - kFirstLongPrefix + kShortEntries);
    const uint32_t packed = entries[table * kTableEntries + index];
    return packed != 0 ? Symbol{packed} : SearchSymbol(tables, table, prefix);
  }

  uint16_t entries[kEntries];
};

}  // namespace gridfill
