// Turns and mirrors an image.
#pragma once

#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"
#include "kernels/turn/orientation.h"

namespace gridfill {

// Extents are in pixels of the output. They start, and end unless at its edge, on multiples of four
// pixels across.
struct TurnParams {
  ImageView input;
  ImageView output;
  Orientation orientation;
  Point origin;
};

std::span<const Variant> TurnVariants();

}  // namespace gridfill
