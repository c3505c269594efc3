#include "kernels/edit/work.h"

#include <algorithm>

namespace gridfill {
namespace {

constexpr int64_t kPixelsPerNs = 50;

template <typename Params>
std::vector<WorkItem> InBands(const Variant& variant, Params params, std::span<const Rect> rects,
                              int64_t inputs_per_output) {
  std::vector<WorkItem> items;
  for (const Rect& rect : rects) {
    const int64_t row_inputs = rect.width * inputs_per_output;
    const int band_rows = static_cast<int>(
        std::clamp<int64_t>(kBandCostNs * kPixelsPerNs / row_inputs, 1, rect.height));
    for (int y = 0; y < rect.height; y += band_rows) {
      const int rows = std::min(band_rows, rect.height - y);
      params.origin = {rect.x, rect.y + y};
      items.emplace_back(variant, Extent{rect.width, rows}, params).cost_ns = std::max(
          rows * row_inputs / kPixelsPerNs, inputs_per_output);  // an output has one block at most
    }
  }
  return items;
}

}  // namespace

std::vector<WorkItem> OrientWork(const OrientParams& params) {
  const Rect whole = {0, 0, params.output.width, params.output.height};
  return InBands(OrientVariant(), params, {&whole, 1}, 1);
}

std::vector<WorkItem> AverageWork(const AverageParams& params, std::span<const Rect> rects) {
  const int64_t inputs = int64_t{params.x.CountInputs(0)} * params.y.CountInputs(0);
  return InBands(AverageVariant(inputs), params, rects, inputs);
}

std::vector<WorkItem> ComposeWork(const ComposeParams& params, std::span<const Rect> rects) {
  return InBands(ComposeVariant(), params, rects, 1);
}

}  // namespace gridfill
