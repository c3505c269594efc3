// PNG's Paeth predictor: the neighbour that is nearest to left + up - corner.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernels/grid/grid.h"

namespace gridfill {

GRIDFILL_HD int Paeth(int left, int up, int corner) {
  const int from_left = std::abs(up - corner);
  const int from_up = std::abs(left - corner);
  const int from_corner = std::abs(left + up - 2 * corner);
  const int nearer = from_left <= from_up ? left : up;
  return std::min(from_left, from_up) <= from_corner ? nearer : corner;
}

}  // namespace gridfill
