// The union of any number of rectangles, in forms whose cost does not grow with their overlap.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/image_view.h"

namespace gridfill {

// The smallest rectangle that holds all of `rects`, of which there is at least one.
Rect Bounds(std::span<const Rect> rects);

// Rectangles that do not overlap and that hold all of `rects`, made of squares of side `granule`
// and cut to `size`. `rects` have some area, and lie within `size`.
std::vector<Rect> Hull(std::span<const Rect> rects, Extent size, int granule);

// Sets each pixel of `plane` to 255 if it lies in any of `rects`, and to 0 if not. The plane is
// 8-bit grey. `rects` lie within it, when its top left is at `corner`.
void DrawUnion(std::span<const Rect> rects, Point corner, const ImageView& plane);

}  // namespace gridfill
