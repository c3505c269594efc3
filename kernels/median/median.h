// Each channel's median of a square window.
#pragma once

#include <span>

#include "kernels/grid/variant.h"
#include "kernels/window/surroundings.h"

namespace gridfill {

// Extents are samples by rows, and start on a multiple of 16 pixels.
struct MedianParams {
  Surroundings input;
  ImageView output;
  int size;
  Point origin;
};

inline constexpr int kMaxNetworkSize = 7;

// For a window of 3, 5 or 7.
std::span<const Variant> MedianNetworkVariants(int size);
// For any window up to 255.
std::span<const Variant> MedianHistogramVariants();

}  // namespace gridfill
