// Decodes single blocks of an indexed file. Every function is safe on an index that is wrong.
//
// A source of blocks has a frame(), and Read(unit, place, visit) for a block that is no filler.
// That calls `visit(k, value)` for the block's DC, and for each AC coefficient that is not 0, in
// zigzag order. It returns false if the block's codes are not valid.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/dct.h"
#include "kernels/jpeg/decode/index.h"

namespace gridfill {

// The source for a file of one scan.
struct BaselineBlocks {
  GRIDFILL_HD const JpegFrame& frame() const { return index.frame; }

  template <typename Visit>
  GRIDFILL_HD bool Read(Point unit, int place, Visit visit) const {
    const int table = 2 * frame().ComponentAt(place) + 1;
    const BlockStart start = index.blocks[frame().UnitNumber(unit) * frame().unit_blocks() + place];
    visit(0, static_cast<int16_t>(start.dc));
    BitReader bits(index.words, std::clamp(start.ac_position, 0, index.most_bits));
    for (int k = 0; k < kBlockSamples - 1;) {
      const uint32_t window = bits.Peek();
      const Symbol symbol = lookup.Find(index.tables->listed, table, window);
      bits.Skip(symbol.bits());
      k += symbol.advance();
      if (symbol.value_bits() == 0) continue;
      if (k >= kBlockSamples) return false;
      visit(k, symbol.Value(window));
    }
    return true;
  }

  const JpegIndex& index;
  const SymbolLookup& lookup;  // the index's, or a copy
};

// Room for one block's coefficients, which are written in no fixed order and so cannot stay in
// registers. Its size is an odd number of words, which spreads the threads over the banks.
struct BlockBuffer {
  GRIDFILL_HD void Clear() {
    GRIDFILL_UNROLL
    for (int i = 0; i < kBlockSamples / 2; ++i) pairs[i] = {};
  }
  GRIDFILL_HD void Set(int i, int value) {
    pairs[i >> 1].values[i & 1] = static_cast<int16_t>(value);
  }

  CoefficientPair pairs[kBlockSamples / 2 + 1];
};

// Writes a block's samples to its plane. Returns false if its coefficients are out of range.
template <typename Source>
GRIDFILL_HD bool DecodeBlock(const Source& source, const BlockScaling& scalings, Point unit,
                             int place, BlockBuffer& buffer, uint8_t* planes) {
  const JpegFrame& frame = source.frame();
  if (frame.IsFiller(unit, place)) return true;
  const int component = frame.ComponentAt(place);
  float energy = 0;
  buffer.Clear();
  const bool read = source.Read(unit, place, [&](int k, int value) {
    const uint32_t scaling = scalings.entries[component][k];
    const int scaled = value * static_cast<int>(scaling / kBlockSamples);
    energy += static_cast<float>(scaled) * static_cast<float>(scaled);
    buffer.Set(static_cast<int>(scaling % kBlockSamples), scaled);
  });
  if (!read || energy > kMaxBlockEnergy) return false;

  int samples[kBlockSamples];
  GRIDFILL_UNROLL
  for (int i = 0; i < kBlockSamples / 2; ++i) {
    const CoefficientPair pair = buffer.pairs[i];
    samples[2 * i] = pair.values[0];
    samples[2 * i + 1] = pair.values[1];
  }
  InverseDct(samples);
  const ImageView plane = frame.Plane(planes, component);
  const Point corner = frame.Corner(unit, place);
  GRIDFILL_UNROLL
  for (int y = 0; y < kBlockSide; ++y) {
    Bytes<kBlockSide> row = {};
    GRIDFILL_UNROLL
    for (int x = 0; x < kBlockSide; ++x) row.Set(x, ClampToByte(samples[kBlockSide * y + x]));
    if (corner.y + y < plane.height) row.StoreAt(plane.Row(corner.y + y) + corner.x);
  }
  return true;
}

// Copies a block's coefficients as they are. Returns false, and leaves out the culprits, if any are
// larger than a baseline JPEG can code.
template <typename Source>
GRIDFILL_HD bool CarryBlock(const Source& source, int block, BlockBuffer& buffer,
                            const Coefficients& to) {
  const JpegFrame& frame = source.frame();
  const int number = block / frame.unit_blocks();
  const Point unit = {number % frame.units().width, number / frame.units().width};
  const int place = block % frame.unit_blocks();
  const int real = frame.RealPlace(unit, place);
  bool in_range = true;
  uint64_t nonzero = 0;
  buffer.Clear();
  const bool read = source.Read(unit, real, [&](int k, int value) {
    if (k > 0 && real != place) return;
    const bool fits = FitsBaseline(k, value);
    in_range &= fits;
    if (!fits) return;
    buffer.Set(k, value);
    nonzero |= uint64_t{1} << k;
  });
  to.Store(block, buffer.pairs, nonzero);
  return read && in_range;
}

}  // namespace gridfill
