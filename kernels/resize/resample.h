// One pass of a bilinear, bicubic or Lanczos resize: along rows, or down columns.
#pragma once

#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// The constants are the axis's WeightTable, or for the quick kernels its PackedWeightTable.
// Extents are in output pixels, but the quick column kernels' are chunks of 16 bytes by rows.
struct ResampleParams {
  ImageView input;
  ImageView output;
  // Added to the input row that an output row reads, for a pass that sees only some of the rows.
  int row_shift;
  int table_row_words;
  bool down_columns;
  bool weigh_by_alpha;
  Point origin;
};

// These two are for 8-bit samples that alpha does not weigh.
std::span<const Variant> QuickRowVariants();
std::span<const Variant> QuickColumnVariants();
// For any samples, and either direction.
std::span<const Variant> GeneralResampleVariants();

}  // namespace gridfill
