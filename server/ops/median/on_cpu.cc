#include "server/ops/median/on_cpu.h"

#include <opencv2/imgproc.hpp>
#include <vector>

#include "server/ops/mat.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

// OpenCV takes any type up to this size, and beyond it only 8 bits with other than two channels.
constexpr int kMaxOpenCvNetwork = 5;

// Counts 16-bit values at four levels of detail, so that finding one takes at most 64 steps.
class Histogram {
 public:
  void Add(int value, int change) {
    for (int level = 0; level < 4; ++level)
      counts_[Index(level, value >> (12 - 4 * level))] += change;
  }

  int ValueAt(int rank) const {
    int value = 0;
    for (int level = 0; level < 4; ++level) {
      for (value *= 16; rank >= counts_[Index(level, value)]; ++value)
        rank -= counts_[Index(level, value)];
    }
    return value;
  }

 private:
  static int Index(int level, int prefix) { return (16 << 4 * level) + prefix; }

  std::vector<uint16_t> counts_ = std::vector<uint16_t>(2 << 16);
};

// The window snakes through the plane, so that each step changes one of its rows or columns.
cv::Mat DeepMedian(const cv::Mat& padded, int size) {
  cv::Mat medians(padded.rows - size + 1, padded.cols - size + 1, CV_16U);
  Histogram histogram;
  const auto count = [&](Rect rect, int change) {
    for (int y = rect.y; y < rect.bottom(); ++y) {
      for (int x = rect.x; x < rect.right(); ++x) histogram.Add(padded.at<uint16_t>(y, x), change);
    }
  };
  count({0, 0, size, size - 1}, 1);
  for (int x = 0, y = 0; y < medians.rows; ++y) {
    count({x, y + size - 1, size, 1}, 1);
    for (const int step = y % 2 == 0 ? 1 : -1;; x += step) {
      medians.at<uint16_t>(y, x) = histogram.ValueAt(size * size / 2);
      if (x + step < 0 || x + step >= medians.cols) break;
      count({step > 0 ? x : x + size - 1, y, 1, size}, -1);
      count({step > 0 ? x + size : x - 1, y, 1, size}, 1);
    }
    count({x, y, size, 1}, -1);
  }
  return medians;
}

cv::Mat OpenCvMedian(const cv::Mat& padded, int size) {
  cv::Mat medians;
  cv::medianBlur(padded, medians, size);
  return medians({size / 2, size / 2, padded.cols - size + 1, padded.rows - size + 1});
}

}  // namespace

void MedianOnCpu(const Surroundings& input, int size, Rect rect, const ImageView& output) {
  const cv::Mat padded = CopyWithMargin(input, rect, {size / 2, size / 2});
  if (size <= kMaxOpenCvNetwork) return OpenCvMedian(padded, size).copyTo(AsMat(output, rect));
  std::vector<cv::Mat> planes;
  cv::split(padded, planes);
  for (cv::Mat& plane : planes)
    plane = (output.sample_bytes == 1 ? OpenCvMedian : DeepMedian)(plane, size);
  cv::merge(planes, AsMat(output, rect));
}

double MedianCpuNsPerSample(int size, int sample_bytes) {
  if (size <= kMaxOpenCvNetwork) return 0.1 * size * size * sample_bytes;
  return sample_bytes == 1 ? 40 : 100 + 8 * size;
}

}  // namespace gridfill
