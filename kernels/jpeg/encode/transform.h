// The kernels that turn an image into quantised coefficients.
#pragma once

#include <span>

#include "kernels/grid/variant.h"
#include "kernels/jpeg/coefficients.h"

namespace gridfill {

// Extents are in runs of 16 pixels, by rows of the chroma planes.
struct ToPlanesParams {
  JpegFrame frame;
  bool blue_first;
  ImageView input;
  uint8_t* planes;
  Point origin;
};
std::span<const Variant> ToPlanesVariants();

// Extents are one wide, with a row for each block. The constants are Reciprocals.
struct TransformParams {
  JpegFrame frame;
  uint8_t* planes;
  const uint8_t* marked;  // if not null, only the units with a flag here are transformed
  Coefficients output;
  Point origin;
};
std::span<const Variant> TransformVariants();

}  // namespace gridfill
