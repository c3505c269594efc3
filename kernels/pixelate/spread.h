// The second half of a pixelation: each pixel takes its cell's mean. kernels/average finds those.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in pixels of the output.
struct SpreadParams {
  ImageView means;  // a pixel for each cell
  ImageView output;
  Point anchor;  // the first cell's top left, which may lie outside the image
  int cell;
  Point origin;
};

// A position beyond all `cells` takes the nearest one.
GRIDFILL_HD int CellAt(int position, int anchor, int cell, int cells) {
  return std::min(std::max(position - anchor, 0) / cell, cells - 1);
}

template <typename Type>
GRIDFILL_HD void SpreadPixel(const SpreadParams& p, int x, int y) {
  using Sample = typename Type::Sample;
  const Sample* mean = p.means.Row<Sample>(CellAt(y, p.anchor.y, p.cell, p.means.height)) +
                       CellAt(x, p.anchor.x, p.cell, p.means.width) * Type::kChannels;
  for (int c = 0; c < Type::kChannels; ++c)
    p.output.Row<Sample>(y)[x * Type::kChannels + c] = mean[c];
}

std::span<const Variant> SpreadVariants();

}  // namespace gridfill
