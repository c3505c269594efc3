// Turns a block's coefficients into symbols, and symbols into their codes.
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
  const uint64_t nonzero = coefficients.NonzeroAcs(block);
  emit_value(dc_table, coefficients.At(block, 0) - (earlier < 0 ? 0 : coefficients.At(earlier, 0)));
  int last = 0;
  // Half of the mask at a time, as a GPU takes several instructions for each step on 64 bits.
  GRIDFILL_UNROLL
  for (int first = 0; first < kBlockSamples; first += 32) {
    for (auto left = static_cast<uint32_t>(nonzero >> first); left != 0;) {
      const uint32_t lowest = left & -left;
      left ^= lowest;
      const int k = first + BitWidth(lowest) - 1;
      int zeros = k - last - 1;
      for (; zeros >= 16; zeros -= 16) emit(ac_table + kSixteenZeros, 0, 0);
      emit_value(ac_table + 16 * zeros, coefficients.At(block, k));
      last = k;
    }
  }
  if (last < kBlockSamples - 1) emit(ac_table + kEndOfBlock, 0, 0);
}

}  // namespace gridfill
