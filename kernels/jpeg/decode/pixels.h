// The kernels that read an indexed scan. The first two report 1 for a block that is out of range.
#pragma once

#include <span>

#include "kernels/grid/variant.h"
#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/decode/index.h"

namespace gridfill {

// Decodes a rectangle of units into planes. Extents are one wide, with a row for each unit.
template <typename Index>
struct BlocksParams {
  Index index;
  uint8_t* planes;
  Rect units;
  Point origin;
};
std::span<const Variant> BlocksVariants();  // for a JpegIndex

// Copies the coefficients of the units that are not marked. Extents are one wide, with a row for
// each block.
template <typename Index>
struct CarryParams {
  Index index;
  const uint8_t* marked;  // a flag for each unit
  Coefficients output;
  Point origin;
};
const Variant& CarryVariant();  // likewise

// Turns three planes into RGB. Extents are in runs of 16 pixels, by rows.
struct ToRgbParams {
  JpegFrame frame;
  uint8_t* planes;
  ImageView output;
  Point origin;
};
std::span<const Variant> ToRgbVariants();

}  // namespace gridfill
