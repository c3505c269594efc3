#include "server/ops/median/on_cpu.h"

#include <cstring>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <type_traits>
#include <vector>

#include "kernels/median/network.h"
#include "server/ops/mat.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

// Up to this size a network on vectors is quicker than any histogram.
constexpr int kMaxNetworkSize = 9;
constexpr int kVectorBytes = 16;

// SSE2 has a minimum and a maximum of unsigned bytes, but for 16 bits only of signed numbers. Those
// samples are therefore held with their top bit flipped, which keeps their order.
template <typename Sample>
struct Lanes {
  using Lane = std::conditional_t<sizeof(Sample) == 1, uint8_t, int16_t>;
  typedef Lane Vector __attribute__((vector_size(kVectorBytes)));  // NOLINT(modernize-use-using)
  static constexpr Lane kFlip = std::numeric_limits<Lane>::min();

  static Lanes Load(const uint8_t* from) {
    Vector samples;
    std::memcpy(&samples, from, kVectorBytes);
    return {samples ^ kFlip};
  }
  void Store(uint8_t* to, size_t size_bytes) const {
    const Vector samples = values ^ kFlip;
    std::memcpy(to, &samples, size_bytes);
  }
  friend Lanes Min(Lanes a, Lanes b) { return {a.values < b.values ? a.values : b.values}; }
  friend Lanes Max(Lanes a, Lanes b) { return {a.values < b.values ? b.values : a.values}; }
  Vector values;
};

// Flattened, so that the compiler sees which comparisons it can drop.
template <typename Sample, size_t kSize>
[[gnu::flatten]] void NetworkMedian(const Surroundings& input, Rect rect, const ImageView& output) {
  using Row = std::array<Lanes<Sample>, kSize>;
  const int pixel_bytes = output.pixel_bytes();
  // With room for whole vectors, and for rows in pairs.
  const cv::Mat padded = CopyWithMargin(
      input, {rect.x, rect.y, rect.width + CeilDiv(kVectorBytes, pixel_bytes), rect.height + 1},
      {kSize / 2, kSize / 2});
  for (int x_bytes = 0; x_bytes < rect.width * pixel_bytes; x_bytes += kVectorBytes) {
    const size_t valid_bytes = std::min(kVectorBytes, rect.width * pixel_bytes - x_bytes);
    Row rows[kSize + 1] = {};
    for (int y = 1 - static_cast<int>(kSize); y < rect.height; y += 2) {
      std::copy(rows + 2, rows + kSize + 1, rows);
      for (int i = 0; i < 2; ++i) {
        Row row;
        for (size_t j = 0; j < kSize; ++j)
          row[j] = Lanes<Sample>::Load(padded.ptr(y + kSize - 1 + i) + x_bytes + j * pixel_bytes);
        rows[kSize - 1 + i] = Sorted(row);
      }
      if (y < 0) continue;
      const auto medians = TwoMedians(rows);
      for (int i = 0; i < 2 && y + i < rect.height; ++i)
        medians[i].Store(output.Row(rect.y + y + i) + rect.x * pixel_bytes + x_bytes, valid_bytes);
    }
  }
}

template <typename Sample>
constexpr std::array kNetworks = {NetworkMedian<Sample, 3>, NetworkMedian<Sample, 5>,
                                  NetworkMedian<Sample, 7>, NetworkMedian<Sample, 9>};

// Counts values at one level of detail for every four bits. Finding one takes 16 steps a level.
template <typename Sample>
class Histogram {
 public:
  void Add(int value, int change) {
    for (int level = 0; level < kLevels; ++level)
      counts_[Index(level, value >> 4 * (kLevels - 1 - level))] += change;
  }

  int ValueAt(int rank) const {
    int value = 0;
    for (int level = 0; level < kLevels; ++level) {
      for (value *= 16; rank >= counts_[Index(level, value)]; ++value)
        rank -= counts_[Index(level, value)];
    }
    return value;
  }

 private:
  static constexpr int kLevels = 2 * sizeof(Sample);

  static int Index(int level, int prefix) { return (16 << 4 * level) + prefix; }

  std::vector<uint16_t> counts_ = std::vector<uint16_t>(2 << 4 * kLevels);
};

// The window snakes through the plane, so that each step changes one of its rows or columns.
template <typename Sample>
cv::Mat SlidingMedian(const cv::Mat& padded, int size) {
  cv::Mat medians(padded.rows - size + 1, padded.cols - size + 1, padded.type());
  Histogram<Sample> histogram;
  const auto count = [&](Rect rect, int change) {
    for (int y = rect.y; y < rect.bottom(); ++y) {
      for (int x = rect.x; x < rect.right(); ++x) histogram.Add(padded.at<Sample>(y, x), change);
    }
  };
  count({0, 0, size, size - 1}, 1);
  for (int x = 0, y = 0; y < medians.rows; ++y) {
    count({x, y + size - 1, size, 1}, 1);
    for (const int step = y % 2 == 0 ? 1 : -1;; x += step) {
      medians.at<Sample>(y, x) = histogram.ValueAt(size * size / 2);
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
  if (size <= kMaxNetworkSize) {
    return (output.sample_bytes == 1 ? kNetworks<uint8_t> : kNetworks<uint16_t>)[size / 2 - 1](
        input, rect, output);
  }
  const cv::Mat padded = CopyWithMargin(input, rect, {size / 2, size / 2});
  std::vector<cv::Mat> planes;
  cv::split(padded, planes);
  // OpenCV takes only bytes. It also filters the margin, which is most of a thin rectangle's plane.
  const bool thin = std::min(rect.width, rect.height) < size;
  const auto median = output.sample_bytes == 2 ? SlidingMedian<uint16_t>
                      : thin                   ? SlidingMedian<uint8_t>
                                               : OpenCvMedian;
  for (cv::Mat& plane : planes) plane = median(plane, size);
  cv::merge(planes, AsMat(output, rect));
}

double MedianCpuNsPerSample(int size, int sample_bytes) {
  if (size <= kMaxNetworkSize) return 0.15 * size * size * sample_bytes;
  return sample_bytes == 1 ? 40 : 100 + 8 * size;
}

}  // namespace gridfill
