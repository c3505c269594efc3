// The tables in a JPEG's header.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/jpeg/frame.h"

namespace gridfill {

// As the file lists it. Its codes fit their lengths, none is all ones, and a DC table's symbols are
// at most 15.
struct HuffmanTable {
  std::array<uint8_t, 16> counts;    // of codes of 1 to 16 bits
  std::array<uint8_t, 256> symbols;  // in the order of their codes

  bool operator==(const HuffmanTable&) const = default;
};

// Each component's divisors, in zigzag order. None is 0.
using Quantization = std::array<std::array<uint16_t, kBlockSamples>, kMaxComponents>;

// Each coefficient's divisor times 64, plus its position in its block.
struct BlockScaling {
  static BlockScaling Of(const Quantization& quantization) {
    BlockScaling scaling;
    for (int i = 0; i < kEntries; ++i) scaling.Fill(quantization, i);
    return scaling;
  }

  GRIDFILL_HD void Fill(const Quantization& quantization, int entry) {
    const int component = entry / kBlockSamples;
    const int k = entry % kBlockSamples;
    entries[component][k] = quantization[component][k] * kBlockSamples + FromZigzag(k);
  }

  static constexpr int kEntries = kMaxComponents * kBlockSamples;
  uint32_t entries[kMaxComponents][kBlockSamples];
};

struct JpegTables {
  // Each component's DC table, and then its AC table.
  std::array<HuffmanTable, 2 * kMaxComponents> huffman;
  Quantization quantization;
};

// The encoder has one pair of tables for luma, and one for both chroma components.
inline constexpr int kEncoderTables = 4;
using EncoderHuffmanTables = std::array<HuffmanTable, kEncoderTables>;

// An AC symbol is a run of zeros times 16, plus the number of bits of the value that follows.
inline constexpr int kEndOfBlock = 0x00;
inline constexpr int kSixteenZeros = 0xF0;

// What the header says of a file's only scan.
struct JpegScan {
  int64_t begin = 0;  // of its coded data, in the file
  JpegFrame frame;
  int restart_units = 0;  // a restart marker comes after each so many; 0 for none
  JpegTables tables;
};

}  // namespace gridfill
