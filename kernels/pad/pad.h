// Copies an image onto a larger one of a single colour.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in chunks of 16 bytes, by rows, of the output.
struct PadParams {
  ImageView input;
  ImageView output;
  uint64_t pattern[3];  // the colour, repeated; every pixel's size divides these 24 bytes
  Point corner;         // the output pixel that gets the input's first
  Point origin;
};

std::span<const Variant> PadVariants();

}  // namespace gridfill
