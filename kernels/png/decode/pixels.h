// What may follow the decoding of a PNG's rows. Extents are in pixels.
#pragma once

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill::unpng {

// The constants have a word for each index, which holds its channels from the lowest byte up.
struct LookUpParams {
  ImageView indices;  // packed from each byte's highest bits down
  ImageView output;
  int depth_bits;
  Point origin;
};
const Variant& LookUpVariant();

// It reports kTranslucent unless the last channel is 255 throughout.
struct CheckAlphaParams {
  ImageView image;
  Point origin;
};
const Variant& CheckAlphaVariant();

}  // namespace gridfill::unpng
