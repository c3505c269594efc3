#include "server/ops/blur/window.h"

#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "opencv2/imgproc.hpp"

#include "server/base/bytes.h"
#include "server/base/memo.h"

namespace gridfill {
namespace {

// Rounds to whole numbers from the edge inward, carrying each error on, as OpenCV does.
Taps ComputeTaps(GaussianAxis axis, int sample_bytes) {
  const cv::Mat real = cv::getGaussianKernel(axis.size, axis.sigma, CV_64F);
  const uint32_t total = 1u << 8 * sample_bytes;
  std::vector<uint32_t> side;
  uint32_t side_sum = 0;
  double error = 0;
  for (int i = 0; i < axis.size / 2; ++i) {
    const double wanted = real.at<double>(i) * total + error;
    const double weight = std::nearbyint(wanted);
    error = wanted - weight;
    side_sum += static_cast<uint32_t>(weight);
    if (side_sum > 0) side.push_back(static_cast<uint32_t>(weight));
  }
  Taps taps = {side};
  taps.weights.push_back(total - 2 * side_sum);
  taps.weights.insert(taps.weights.end(), side.rbegin(), side.rend());
  return taps;
}

// Fills in the axis's size. OpenCV works taps out in software floating point, which is slow.
Taps GaussianTaps(GaussianAxis& axis, int sample_bytes) {
  static auto* const memo = new Memo<std::tuple<int, double, int>, uint32_t>(4 * kMiB);
  if (axis.size == 0) axis.size = cvRound(axis.sigma * (sample_bytes == 1 ? 6 : 8) + 1) | 1;
  return {*memo->Get({axis.size, axis.sigma, sample_bytes},
                     [&] { return ComputeTaps(axis, sample_bytes).weights; })};
}

}  // namespace

Window GaussianWindow(GaussianAxis x, GaussianAxis y, int sample_bytes, Border border) {
  Filter filter = {GaussianTaps(x, sample_bytes), GaussianTaps(y, sample_bytes), border};
  return {std::move(filter), Window::Gaussian{x, y}};
}

Window BoxWindow(int size_x, int size_y, Border border) {
  return {{{std::vector<uint32_t>(size_x, 1)}, {std::vector<uint32_t>(size_y, 1)}, border}};
}

}  // namespace gridfill
