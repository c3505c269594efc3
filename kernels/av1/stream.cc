#include "kernels/av1/stream.h"

#include <algorithm>

namespace gridfill::av1 {
namespace {

class BitWriter {
 public:
  void Put(int value, int bits = 1) {
    for (; bits-- > 0; ++count_) {
      if (count_ % 8 == 0) bytes_ += '\0';
      bytes_.back() = static_cast<char>(bytes_.back() | (value >> bits & 1) << (7 - count_ % 8));
    }
  }
  // Filled with zeros to a whole byte.
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  int count_ = 0;
};

std::string ObuHeader(int type, size_t size_bytes) {
  constexpr int kHasSize = 2;
  std::string header(1, static_cast<char>(type << 3 | kHasSize));
  for (; size_bytes >= 128; size_bytes >>= 7) header += static_cast<char>(size_bytes | 128);
  return header + static_cast<char>(size_bytes);
}

// Section 5.5.
std::string SequenceHeader(const Params& params, ColorCodes color) {
  const Extent size = params.input.size();
  const bool gray = params.input.channels < 3;
  BitWriter out;
  out.Put(0b000'1'1, 5);  // the main profile, and a still with the reduced header
  out.Put(LevelFor(size), 5);
  out.Put(0xFF, 8);  // each side has 16 bits
  out.Put(size.width - 1, 16);
  out.Put(size.height - 1, 16);
  out.Put(0b0000'1'0, 6);  // of the optional tools, only CDEF
  out.Put(0);              // 8 bits
  out.Put(gray);
  out.Put(1);
  for (const int code : {color.primaries, color.transfer, kMatrixCode}) out.Put(code, 8);
  out.Put(1);                // full range
  if (!gray) out.Put(0, 3);  // no stated place for chroma, and one quantiser for U and V
  out.Put(0b0'1, 2);         // no film grain, and the end
  return out.bytes();
}

// Section 5.9.15. Each count starts at the least that the format allows, and goes up in steps.
void PutTiling(const Geometry& geometry, BitWriter& out) {
  const Extent all = geometry.superblocks, log2 = geometry.tiles_log2;
  const auto put = [&](int least, int wanted, int superblocks) {
    const int most = BitWidth(std::min(superblocks, 64) - 1);
    for (int at = least; at <= wanted && at < most; ++at) out.Put(at < wanted);
  };
  out.Put(1);  // evenly spaced
  put(log2.width, log2.width, all.width);
  put(std::max(BitWidth(CeilDiv(all.width * all.height, 64 * 36) - 1) - log2.width, 0), log2.height,
      all.height);
  if (log2 == Extent()) return;
  out.Put(0, log2.width + log2.height);  // the tile whose distributions a next frame would take
  out.Put(3, 2);                         // a tile's size has four bytes
}

// Section 5.9.2.
std::string FrameHeader(const Params& params) {
  const Settings& settings = params.settings;
  const bool gray = params.input.channels < 3;
  BitWriter out;
  out.Put(0, 3);  // distributions adapt; no tools for screens; no other size to show it at
  PutTiling(params.geometry, out);
  out.Put(settings.index, 8);
  out.Put(0, gray ? 1 : 3);  // the same index for every kind of coefficient
  out.Put(1);
  for (int i = 0; i < 2; ++i) out.Put(kMatrixLevel, 4);
  out.Put(0b0'1, 2);  // no segments, but a quantiser for each superblock
  out.Put(kIndexDeltaBits, 2);
  out.Put(0);  // and no loop filter level for each
  for (int i = 0; i < (gray || settings.filter_level == 0 ? 2 : 4); ++i)
    out.Put(settings.filter_level, 6);
  out.Put(4, 3);  // its sharpness
  out.Put(0);
  out.Put(1, 2);  // CDEF's damping, less 3
  out.Put(0, 2);  // one strength for the whole picture
  for (int i = 0; i < (gray ? 1 : 2); ++i) out.Put(settings.cdef_strength, 6);
  out.Put(0b0'1, 2);  // a transform is as large as its block, and from the reduced set
  return out.bytes();
}

}  // namespace

int LevelFor(Extent size) {
  // Each level's most pixels, width and height (annex A).
  constexpr int kLevels[][4] = {
      {2'359'296, 6144, 3456, 8}, {8'912'896, 8192, 4352, 12}, {35'651'584, 16384, 8704, 16}};
  for (const auto& [pixels, width, height, level] : kLevels) {
    if (size.width * size.height <= pixels && size.width <= width && size.height <= height)
      return level;
  }
  return 31;
}

std::string WriteStream(const Params& params, ColorCodes color,
                        std::span<const std::string> tiles) {
  constexpr int kSequenceHeader = 1, kFrame = 6;
  const std::string sequence = SequenceHeader(params, color);
  std::string frame = FrameHeader(params);
  if (tiles.size() > 1) frame += '\0';  // all tiles are in this group
  for (const std::string& tile : tiles) {
    for (int i = 0; i < 4 && &tile != &tiles.back(); ++i)
      frame += static_cast<char>((tile.size() - 1) >> 8 * i);
    frame += tile;
  }
  return ObuHeader(kSequenceHeader, sequence.size()) + sequence + ObuHeader(kFrame, frame.size()) +
         frame;
}

}  // namespace gridfill::av1
