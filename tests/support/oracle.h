// What a blur must give, worked out with OpenCV and none of the product's code.
#pragma once

#include <cmath>

#include "kernels/blur/filter.h"
#include "opencv2/imgproc.hpp"

namespace gridfill {

inline int OpenCvBorder(Border border) {
  constexpr int kBorders[] = {cv::BORDER_REFLECT_101, cv::BORDER_REFLECT, cv::BORDER_REPLICATE,
                              cv::BORDER_WRAP, cv::BORDER_CONSTANT};
  return kBorders[static_cast<int>(border)];
}

inline cv::Mat Padded(const cv::Mat& image, cv::Size window, Border border) {
  cv::Mat padded;
  cv::copyMakeBorder(image, padded, window.height / 2, window.height / 2, window.width / 2,
                     window.width / 2, OpenCvBorder(border));
  return padded;
}

inline cv::Mat GaussianOracle(const cv::Mat& image, cv::Size window, double sigma_x, double sigma_y,
                              Border border) {
  cv::Mat blurred;
  if (border != Border::kWrap) {
    cv::GaussianBlur(image, blurred, window, sigma_x, sigma_y, OpenCvBorder(border),
                     cv::ALGO_HINT_ACCURATE);
    return blurred;
  }
  blurred =
      GaussianOracle(Padded(image, window, border), window, sigma_x, sigma_y, Border::kReplicate);
  return blurred({window.width / 2, window.height / 2, image.cols, image.rows}).clone();
}

inline cv::Mat BoxOracle(const cv::Mat& image, cv::Size window, Border border) {
  cv::Mat table;
  cv::integral(Padded(image, window, border), table, CV_64F);
  const auto corner = [&](int x, int y) { return table({x, y, image.cols, image.rows}); };
  const cv::Mat sums = corner(window.width, window.height) - corner(window.width, 0) -
                       corner(0, window.height) + corner(0, 0);
  // An odd area leaves no ties. convertTo's own scaling works in single precision.
  cv::Mat_<double> rounded = sums.reshape(1);
  for (double& sum : rounded) sum = std::round(sum / window.area());
  cv::Mat means;
  rounded.reshape(image.channels()).convertTo(means, image.depth());
  return means;
}

}  // namespace gridfill
