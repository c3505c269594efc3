// Which input pixels an output pixel comes from, when an image is turned or mirrored.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

// One of EXIF's eight orientations.
struct Orientation {
  int exif = 1;

  // Mirrors left to right first if asked to, and then turns clockwise.
  static Orientation FromTurn(bool mirror, int quarter_turns) {
    constexpr int kExif[2][4] = {{1, 6, 3, 8}, {2, 7, 4, 5}};
    return {kExif[mirror ? 1 : 0][quarter_turns]};
  }
  // What turns the upright image back into the stored one.
  Orientation Inverse() const { return {exif == 6 ? 8 : exif == 8 ? 6 : exif}; }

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
  GRIDFILL_HD Rect ToStored(Rect upright, Extent stored) const {
    Rect rect = swaps_axes() ? Rect{upright.y, upright.x, upright.height, upright.width} : upright;
    if (flips_x()) rect.x = stored.width - rect.right();
    if (flips_y()) rect.y = stored.height - rect.bottom();
    return rect;
  }

  Rect ToUpright(Rect rect, Extent stored) const {
    return Inverse().ToStored(rect, Upright(stored));
  }
};

}  // namespace gridfill
