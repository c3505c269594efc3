// Which input pixels an output pixel comes from, when an image is turned or averaged down.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

struct Point {
  int x;
  int y;
};

// One of EXIF's eight orientations.
struct Orientation {
  int exif = 1;

  GRIDFILL_HD bool swaps_axes() const { return exif >= 5; }
  // Of the stored image's axes.
  GRIDFILL_HD bool flips_x() const { return exif == 2 || exif == 3 || exif >= 7; }
  GRIDFILL_HD bool flips_y() const { return exif == 3 || exif == 4 || exif == 6 || exif == 7; }

  GRIDFILL_HD Extent Upright(Extent stored) const {
    return swaps_axes() ? Extent{stored.height, stored.width} : stored;
  }
  GRIDFILL_HD Point ToStored(Point upright, Extent stored) const {
    const Point p = swaps_axes() ? Point{upright.y, upright.x} : upright;
    return {flips_x() ? stored.width - 1 - p.x : p.x, flips_y() ? stored.height - 1 - p.y : p.y};
  }
  Rect ToUpright(Rect rect, Extent stored) const {
    if (flips_x()) rect.x = stored.width - rect.x - rect.width;
    if (flips_y()) rect.y = stored.height - rect.y - rect.height;
    return swaps_axes() ? Rect{rect.y, rect.x, rect.height, rect.width} : rect;
  }
};

// Averaging along one axis, in whole numbers: an input pixel is `unit` long, and an output pixel
// `step` long, but for a last one that the input's end cuts short.
struct AreaAxis {
  static AreaAxis Resize(int from, int to) { return {from, from, to}; }
  static AreaAxis Cells(int length, int cell) { return {length, cell, 1}; }

  int outputs() const { return static_cast<int>(CeilDiv<int64_t>(int64_t{length} * unit, step)); }
  GRIDFILL_HD uint32_t Begin(int output) const { return static_cast<uint32_t>(output) * step; }
  GRIDFILL_HD uint32_t End(int output) const {
    const uint32_t end = Begin(output) + step;
    const uint32_t limit = static_cast<uint32_t>(length) * unit;
    return end < limit ? end : limit;
  }
  GRIDFILL_HD int FirstInput(int output) const { return static_cast<int>(Begin(output) / unit); }
  GRIDFILL_HD int CountInputs(int output) const {
    return static_cast<int>((End(output) - 1) / unit) + 1 - FirstInput(output);
  }
  // How much of an input pixel lies in an output pixel that it touches.
  GRIDFILL_HD uint32_t Weight(int output, int input) const {
    const uint32_t begin = static_cast<uint32_t>(input) * unit;
    const uint32_t end = begin + unit;
    return (end < End(output) ? end : End(output)) -
           (begin > Begin(output) ? begin : Begin(output));
  }

  int length;  // in input pixels; all three are at most 65,535
  int step;
  int unit;
};

// input + (filtered - input) * mask / 255, to the nearest level.
GRIDFILL_HD uint32_t Blend(uint32_t input, uint32_t filtered, uint32_t mask) {
  return (input * (255 - mask) + filtered * mask + 127) / 255;
}

// Reads a bit for each pixel: the first words give, for each row, the index of its first word.
// Equal rows share their words.
GRIDFILL_HD bool IsCovered(const uint32_t* coverage, int x, int y) {
  return (coverage[coverage[y] + x / 32] >> x % 32 & 1) != 0;
}

}  // namespace gridfill
