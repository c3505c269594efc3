// Writes one colour.
#pragma once

#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in pixels.
struct FillParams {
  ImageView output;
  uint16_t samples[4];
  Point origin;
};

std::span<const Variant> FillVariants();

}  // namespace gridfill
