// The union of any number of rectangles, in forms whose cost does not grow with their overlap.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {

struct Coverage {
  // Disjoint rectangles that hold every covered pixel. Their left and right sides are on multiples
  // of 16 pixels or at the image's edge.
  std::vector<Rect> hull;
  // Exactly the covered pixels, as IsCovered reads them.
  std::vector<uint32_t> bits;
};

// `rects` have some area, and lie within `size`. Each rectangle of the hull costs a filter a margin
// of `radius` as well, so the hull is made about that coarse.
Coverage Cover(std::span<const Rect> rects, Extent size, int radius = 0);

// Disjoint rectangles, counted in cells, that hold every cell that `rects` touch.
std::vector<Rect> CellHull(std::span<const Rect> rects, Extent size, int cell);

}  // namespace gridfill
