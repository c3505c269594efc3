// What the kernels around a blur are told. Extents are in output pixels, from `origin`.
#pragma once

#include <cstdint>

#include "kernels/edit/geometry.h"
#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

struct OrientParams {
  ImageView input;
  ImageView output;
  Orientation orientation;
  Point origin;
};

// Resizes, or takes the means of cells.
struct AverageParams {
  ImageView input;
  ImageView output;
  AreaAxis x;
  AreaAxis y;
  bool weigh_by_alpha;
  Point origin;
};

// Lays `filtered` over `image`, in place, where the coverage or the mask says so.
struct ComposeParams {
  ImageView image;
  ImageView filtered;        // one pixel for each cell; without data, `colour` is used
  ImageView mask;            // may have no data
  const uint32_t* coverage;  // see IsCovered; may be null
  int cell;
  uint16_t colour[4];
  Point origin;
};

const Variant& OrientVariant();
// Gives each output pixel a thread, a warp or a block, by how many inputs it has.
const Variant& AverageVariant(int64_t inputs_per_output);
const Variant& ComposeVariant();

}  // namespace gridfill
