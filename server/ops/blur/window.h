// Gaussian and box windows, as whole-number filters.
#pragma once

#include <optional>

#include "kernels/blur/filter.h"

namespace gridfill {

inline constexpr double kMaxSigma = 300;
inline constexpr int kMaxWindow = 2401;

// As cv::GaussianBlur takes them: a size or a sigma of 0 follows from the other.
struct GaussianAxis {
  int size = 0;
  double sigma = 0;
};

struct Window {
  struct Gaussian {
    GaussianAxis x;  // both with their sizes filled in
    GaussianAxis y;
  };

  Filter filter;
  std::optional<Gaussian> gaussian;  // a box has none
};

// OpenCV's own taps for samples of that size, less any zeros at the ends.
Window GaussianWindow(GaussianAxis x, GaussianAxis y, int sample_bytes, Border border);

Window BoxWindow(int size_x, int size_y, Border border);

}  // namespace gridfill
