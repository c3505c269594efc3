#include <algorithm>

#include "opencv2/core.hpp"
#include "server/backend/cpu/filters.h"

namespace gridfill {
namespace {

template <typename Sample>
void AveragePixel(const HostImage& input, AreaAxis across, AreaAxis down, bool weigh_by_alpha,
                  Point at, Sample* out) {
  const int channels = input.layout.channels();
  const int last = channels - 1;
  const Point first = {across.FirstInput(at.x), down.FirstInput(at.y)};
  const Point end = {first.x + across.CountInputs(at.x), first.y + down.CountInputs(at.y)};
  uint64_t sums[4] = {};
  uint64_t area = 0;
  for (int y = first.y; y < end.y; ++y) {
    const uint64_t row_weight = down.Weight(at.y, y);
    for (int x = first.x; x < end.x; ++x) {
      const Sample* pixel = input.Row<Sample>(y) + x * channels;
      const uint64_t weight = row_weight * across.Weight(at.x, x);
      const uint64_t colour_weight = weigh_by_alpha ? weight * pixel[last] : weight;
      for (int c = 0; c < last; ++c) sums[c] += colour_weight * pixel[c];
      sums[last] += weight * pixel[last];
      area += weight;
    }
  }
  for (int c = 0; c < channels; ++c) {
    out[c] = RoundedQuotient(sums[c], weigh_by_alpha && c < last ? sums[last] : area);
  }
}

// Calls `visit(point, pixel)` with a pointer to samples of the image's type.
template <typename Visit>
void ForEachPixel(HostImage& image, Rect rect, Visit visit) {
  const auto run = [&]<typename Sample>(Sample) {
    const int channels = image.layout.channels();
    for (int y = rect.y; y < rect.y + rect.height; ++y) {
      Sample* row = image.Row<Sample>(y);
      for (int x = rect.x; x < rect.x + rect.width; ++x) visit(Point{x, y}, row + x * channels);
    }
  };
  image.layout.sample_bytes == 1 ? run(uint8_t{}) : run(uint16_t{});
}

}  // namespace

void Orient(const HostImage& input, Orientation orientation, Rect rect, HostImage& output) {
  const Extent stored = {input.layout.width, input.layout.height};
  const Point a = orientation.ToStored({rect.x, rect.y}, stored);
  const Point b = orientation.ToStored({rect.x + rect.width - 1, rect.y + rect.height - 1}, stored);
  const cv::Mat part = input.AsMat()(cv::Range(std::min(a.y, b.y), std::max(a.y, b.y) + 1),
                                     cv::Range(std::min(a.x, b.x), std::max(a.x, b.x) + 1));
  cv::Mat flipped;
  if (orientation.flips_x() || orientation.flips_y()) {
    cv::flip(part, flipped, !orientation.flips_x() ? 0 : orientation.flips_y() ? -1 : 1);
  } else {
    flipped = part;
  }
  cv::Mat out = output.AsMat()({rect.x, rect.y, rect.width, rect.height});
  orientation.swaps_axes() ? cv::transpose(flipped, out) : flipped.copyTo(out);
}

void Average(const HostImage& input, AreaAxis x, AreaAxis y, bool weigh_by_alpha, Rect rect,
             HostImage& output) {
  ForEachPixel(output, rect,
               [&](Point at, auto* out) { AveragePixel(input, x, y, weigh_by_alpha, at, out); });
}

void Compose(const HostImage& filtered, int cell, const HostImage* mask, const uint32_t* coverage,
             Rect rect, HostImage& image) {
  const int channels = image.layout.channels();
  ForEachPixel(image, rect, [&]<typename Sample>(Point at, Sample* pixel) {
    if (coverage != nullptr && !IsCovered(coverage, at.x, at.y)) return;
    const Sample* over = filtered.Row<Sample>(at.y / cell) + at.x / cell * channels;
    const uint32_t weight = mask == nullptr ? 255 : mask->Row(at.y)[at.x];
    for (int c = 0; c < channels; ++c) pixel[c] = Blend(pixel[c], over[c], weight);
  });
}

}  // namespace gridfill
