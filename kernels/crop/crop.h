// Copies a rectangle out of an image.
#pragma once

#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in chunks of 16 bytes, by rows, of the output.
struct CropParams {
  ImageView input;
  ImageView output;
  Point corner;  // the input pixel that becomes the output's first
  Point origin;
};

std::span<const Variant> CropVariants();

}  // namespace gridfill
