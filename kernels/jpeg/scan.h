// What a baseline JPEG's headers say of its one scan.
#pragma once

#include <array>
#include <cstdint>

namespace gridfill {

// A valid table: its codes fit their lengths, and none is all ones.
struct HuffmanTable {
  std::array<uint8_t, 16> counts = {};  // of codes of 1 to 16 bits
  std::array<uint8_t, 256> symbols = {};

  bool operator==(const HuffmanTable&) const = default;
};

struct JpegScan {
  int64_t begin = 0;  // of its coded data, in the file
  int64_t end = 0;
  int units = 0;             // each is its luma blocks, then its chroma blocks
  int restart_interval = 0;  // in units; 0 for none
  int luma_blocks = 0;
  int chroma_blocks = 0;
  std::array<HuffmanTable, 4> tables;  // luma DC and AC, then chroma DC and AC
};

}  // namespace gridfill
