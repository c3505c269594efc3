// Turns a shape into a weight for each pixel: 255 inside it, and 0 beyond its feather.
#pragma once

#include <cstdint>

#include "kernels/grid/image_view.h"
#include "server/codec/codec.h"
#include "server/ops/op.h"
#include "server/ops/regions/shapes.h"

namespace gridfill {

// Sets all of `plane`, which is 8-bit grey and has its top left at `corner`. The weights fade out
// over `feather_pixels` outside the shape. Returns false if the shape touches none of the plane's
// pixels. It leaves the plane unfinished once `should_stop` is true.
bool DrawShape(const Shape& shape, double feather_pixels, Point corner, const ImageView& plane,
               ShouldStop should_stop);

// What that takes for a plane that covers `area`, beside the plane itself.
Needs DrawingNeeds(const Shape& shape, double feather_pixels, Rect area);

}  // namespace gridfill
