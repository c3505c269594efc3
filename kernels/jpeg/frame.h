// The shape of a JPEG of the kinds that the kernels read and write.
//
// A picture has one component (grey) or three (luma, and blue and red chroma). Each is a plane of
// samples, cut into blocks of 8x8. A unit, which the standard calls an MCU, is one to four luma
// blocks and the chroma blocks of the same pixels. The scan codes the units row by row, and blocks
// are numbered in that order. A block's place is its number within its unit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/grid.h"
#include "kernels/grid/image_view.h"

namespace gridfill {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockSamples = 64;
inline constexpr int kMaxComponents = 3;
// Keeps every buffer of the codec below 2 GiB.
inline constexpr int64_t kMaxJpegBlocks = int64_t{1} << 23;

// Coefficients are coded in zigzag order. This is where the k-th lies in its block, row by row.
GRIDFILL_HD constexpr int FromZigzag(int k) {
  constexpr uint8_t kOrder[kBlockSamples] = {
      0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
      41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
      30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
  return kOrder[k];
}

struct JpegFrame {
  GRIDFILL_HD Extent unit_pixels() const {
    return {kBlockSide * sampling.width, kBlockSide * sampling.height};
  }
  GRIDFILL_HD Extent units() const {
    return {CeilDiv(size.width, unit_pixels().width), CeilDiv(size.height, unit_pixels().height)};
  }
  GRIDFILL_HD int unit_count() const { return units().width * units().height; }
  GRIDFILL_HD int UnitNumber(Point unit) const { return unit.y * units().width + unit.x; }
  GRIDFILL_HD int luma_blocks() const { return sampling.width * sampling.height; }
  GRIDFILL_HD int unit_blocks() const { return luma_blocks() + components - 1; }
  GRIDFILL_HD int blocks() const { return unit_count() * unit_blocks(); }

  GRIDFILL_HD int ComponentAt(int place) const { return std::max(place - luma_blocks() + 1, 0); }

  GRIDFILL_HD Extent PlaneSize(int component) const {
    if (component == 0) return size;
    // The sampling is 1 or 2, so a shift divides by it.
    return {(size.width + sampling.width - 1) >> (sampling.width - 1),
            (size.height + sampling.height - 1) >> (sampling.height - 1)};
  }

  // Of the first `count` planes, which lie one after the other with padded rows.
  GRIDFILL_HD int64_t PlanesBytes(int count) const {
    const auto bytes = [](Extent plane) { return PitchBytes(plane.width) * plane.height; };
    return count == 0 ? 0 : bytes(size) + (count - 1) * bytes(PlaneSize(1));
  }

  GRIDFILL_HD ImageView Plane(uint8_t* planes, int component) const {
    const auto [width, height] = PlaneSize(component);
    return {planes + PlanesBytes(component),     width, height,
            static_cast<int>(PitchBytes(width)), 1,     1};
  }

  // A block's first sample, in its plane.
  GRIDFILL_HD Point Corner(Point unit, int place) const {
    if (place >= luma_blocks()) return {kBlockSide * unit.x, kBlockSide * unit.y};
    const int shift = sampling.width - 1;
    return {kBlockSide * (unit.x * sampling.width + (place & shift)),
            kBlockSide * (unit.y * sampling.height + (place >> shift))};
  }

  // Whether a luma block lies wholly outside the picture, and so only fills its unit.
  GRIDFILL_HD bool IsFiller(Point unit, int place) const {
    const Point corner = Corner(unit, place);
    return corner.x >= size.width || corner.y >= size.height;
  }

  // The place itself, or for a filler that of the last real block before it, whose DC it repeats.
  GRIDFILL_HD int RealPlace(Point unit, int place) const {
    while (IsFiller(unit, place)) --place;
    return place;
  }

  bool operator==(const JpegFrame&) const = default;

  Extent size;               // in pixels
  Extent sampling = {1, 1};  // the luma blocks of a unit: 1 or 2 each way, and 1 for grey
  int components = 1;
};

}  // namespace gridfill
