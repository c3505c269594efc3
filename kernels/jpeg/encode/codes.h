// Turns a block's coefficients into symbols, and symbols into bits.
#pragma once

#include <cstdint>

#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/tables.h"

namespace gridfill {

inline constexpr int kTableSymbols = 256;
// Symbols are numbered through all four tables.
inline constexpr int kAllSymbols = kEncoderTables * kTableSymbols;

struct alignas(16) CodeBook {
  GRIDFILL_HD void Enter(int table, const HuffmanTable& huffman) {
    uint32_t code = 0;
    int index = 0;
    for (int length = 1; length <= 16; ++length, code *= 2) {
      for (int i = 0; i < huffman.counts[length - 1]; ++i) {
        entries[table * kTableSymbols + huffman.symbols[index++]] = code++ << 8 | length;
      }
    }
  }

  GRIDFILL_HD uint32_t code(int symbol) const { return entries[symbol] >> 8; }
  GRIDFILL_HD int length(int symbol) const { return static_cast<int>(entries[symbol] & 255); }

  uint32_t entries[kAllSymbols];
};

// Calls `emit(symbol, value, value_bits)` for each symbol of a block, in order.
template <typename Emit>
GRIDFILL_HD void ForEachSymbol(const JpegFrame& frame, const Coefficients& coefficients, int block,
                               Emit emit) {
  // A negative value is coded as the complement of its magnitude.
  const auto emit_value = [&](int first_symbol, int value) {
    const int bits = BitWidth(value < 0 ? -value : value);
    emit(first_symbol + bits, static_cast<uint32_t>(value < 0 ? value + (1 << bits) - 1 : value),
         bits);
  };
  const int place = block % frame.unit_blocks();
  const bool luma = place < frame.luma_blocks();
  const int earlier = block - (!luma ? frame.unit_blocks() : place == 0 ? frame.components : 1);
  const int dc_table = luma ? 0 : 2 * kTableSymbols;
  const int ac_table = dc_table + kTableSymbols;
  uint64_t left = coefficients.NonzeroAcs(block);
  emit_value(dc_table, coefficients.At(block, 0) - (earlier < 0 ? 0 : coefficients.At(earlier, 0)));
  int last = 0;
  for (; left != 0; left &= left - 1) {
    const int k = LowestSetBit(left);
    int zeros = k - last - 1;
    for (; zeros >= 16; zeros -= 16) emit(ac_table + kSixteenZeros, 0, 0);
    emit_value(ac_table + 16 * zeros, coefficients.At(block, k));
    last = k;
  }
  if (last < kBlockSamples - 1) emit(ac_table + kEndOfBlock, 0, 0);
}

GRIDFILL_HD int MeasureBlock(const JpegFrame& frame, const Coefficients& coefficients,
                             const CodeBook& book, int block) {
  int bits = 0;
  ForEachSymbol(frame, coefficients, block, [&](int symbol, uint32_t, int value_bits) {
    bits += book.length(symbol) + value_bits;
  });
  return bits;
}

// Codes a block from the bit `position` on, into words whose highest bit comes first. Blocks share
// words, so it calls `add(word_index, bits)`. The scan's last byte is filled with ones.
template <typename Add>
GRIDFILL_HD void WriteBlock(const JpegFrame& frame, const Coefficients& coefficients,
                            const CodeBook& book, int block, int64_t position, Add add) {
  int word = static_cast<int>(position / 32);
  int held_bits = static_cast<int>(position % 32);
  uint64_t held = 0;
  const auto put = [&](uint32_t bits, int count) {
    held = held << count | bits;
    held_bits += count;
    if (held_bits < 32) return;
    held_bits -= 32;
    add(word++, static_cast<uint32_t>(held >> held_bits));
  };
  ForEachSymbol(frame, coefficients, block, [&](int symbol, uint32_t value, int value_bits) {
    put(book.code(symbol) << value_bits | value, book.length(symbol) + value_bits);
  });
  if (block == frame.blocks() - 1) put((1 << (-held_bits & 7)) - 1, -held_bits & 7);
  if (held_bits > 0) add(word, static_cast<uint32_t>(held << (32 - held_bits)));
}

}  // namespace gridfill
