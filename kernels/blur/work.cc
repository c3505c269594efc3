#include "kernels/blur/work.h"

#include <algorithm>
#include <memory>

#include "kernels/blur/params.h"
#include "kernels/blur/pass_work.h"
#include "kernels/blur/tensor_taps.h"

namespace gridfill {
namespace {

using Words = std::vector<uint32_t>;

// These two kinds of kernel take one launch. They differ in the unit of their extents.
bool WorksOnBytes(const BlurVariant& variant) {
  return variant.family == BlurFamily::kTensor || variant.family == BlurFamily::kShared;
}

bool WorksOnPixels(const BlurVariant& variant) {
  return variant.family == BlurFamily::kRunning || variant.family == BlurFamily::kPlanes ||
         variant.family == BlurFamily::kPlanesDeep;
}

// Rough speeds on a data-centre card.
int64_t FusedBytesPerNs(const BlurVariant& variant, const Filter& filter) {
  if (variant.family == BlurFamily::kTensor) return 1000 / variant.reach;
  return 800 / (4 + filter.x.radius() + filter.y.radius());
}

// Of one pixel of `rect`. Each tile reads its whole halo, however little of it the rectangle fills.
double PixelNs(const BlurVariant& variant, const BlurProblem& problem, Rect rect) {
  const auto read = [](int length, int tile, int radius) {
    return 1 + 2.0 * radius / std::min(length, tile);
  };
  const double samples = read(rect.width, variant.tile.width, problem.filter.x.radius()) *
                         read(rect.height, variant.tile.height, problem.filter.y.radius()) *
                         (problem.input.channels + (problem.masked ? 1 : 0));
  return samples * 0.0012;
}

Rounds BytesWork(const BlurVariant& variant, const BlurProblem& problem) {
  const Filter filter = FitToBytes(problem.filter);
  const int channels = problem.input.channels;
  const bool tensor = variant.family == BlurFamily::kTensor;
  const auto constants = std::make_shared<const Words>(
      tensor ? TensorTapWords(filter, channels, variant.reach) : filter.AllWeights());
  const auto divisor = static_cast<uint32_t>(filter.divisor());
  FusedParams params = {.input = problem.input,
                        .output = problem.output,
                        .radius_x = filter.x.radius(),
                        .radius_y = filter.y.radius(),
                        .border_word = filter.BorderWord(channels),
                        .divisor = divisor,
                        .reciprocal = divisor == 65536 ? 0 : Reciprocal(divisor),
                        .border = filter.border};
  const int64_t bytes_per_ns = FusedBytesPerNs(variant, filter);

  Rounds rounds(1);
  for (const Rect& rect : problem.rects) {
    const int width_bytes = rect.width * channels;
    const int band_rows = static_cast<int>(std::min<int64_t>(
        RoundUp<int64_t>(kBandCostNs * bytes_per_ns / width_bytes, 32), rect.height));
    params.x_bytes = rect.x * channels;
    for (int y = 0; y < rect.height; y += band_rows) {
      const int rows = std::min(band_rows, rect.height - y);
      params.y = rect.y + y;
      WorkItem& item = rounds[0].emplace_back(variant, Extent{width_bytes, rows}, params);
      item.constants = constants;
      item.depth = std::min(rows, variant.tile.height);
      item.cost_ns = int64_t{width_bytes} * rows / bytes_per_ns;
    }
  }
  return rounds;
}

Rounds PixelsWork(const BlurVariant& variant, const BlurProblem& problem) {
  const Filter filter = WithoutFullTaps(problem.filter, problem.input.sample_bytes);
  const Surroundings input = {problem.input, filter.border, filter.opaque_border};
  const auto divisor = static_cast<uint32_t>(filter.divisor());
  const int radius_x = filter.x.radius(), radius_y = filter.y.radius();
  Rounds rounds(1);
  const auto add = [&](const auto& params, const std::shared_ptr<const Words>& constants) {
    for (const Rect& rect : problem.rects)
      AddBands(variant, params, rect, PixelNs(variant, problem, rect), rounds[0], constants);
  };
  if (variant.family == BlurFamily::kRunning) {
    add(RunningParams{input, problem.output, radius_x, radius_y, divisor / 2, Divider(divisor)},
        nullptr);
  } else {
    add(PlanesParams{input, problem.mask, problem.output, divisor, radius_x, radius_y},
        std::make_shared<const Words>(filter.AllWeights()));
  }
  return rounds;
}

}  // namespace

std::span<const BlurVariant> BlurVariants() {
  static const auto* const variants = [] {
    auto* list = new std::vector<BlurVariant>;
    AddTensorVariants(*list);
    AddSharedVariants(*list);
    AddWideVariants(*list);
    AddRunningVariants(*list);
    AddPlanesVariants(*list);
    AddDigitsVariants(*list);
    AddTwoPassVariants(*list);
    AddWeightedVariants(*list);
    return list;
  }();
  return *variants;
}

bool CanServe(const BlurVariant& variant, const BlurProblem& problem) {
  const Taps& x = problem.filter.x;
  const Taps& y = problem.filter.y;
  const int radius = std::max(x.radius(), y.radius());
  const bool weighted = problem.weigh_by_alpha || problem.masked;
  const bool deep = problem.input.sample_bytes == 2;
  const bool plain = !weighted && !deep;
  const auto is_flat = [](const Taps& taps) {
    return std::ranges::count(taps.weights, 1) == std::ssize(taps.weights);
  };
  switch (variant.family) {
    case BlurFamily::kTensor:
      return plain && x.radius() <= 64 && 2 * y.radius() <= kTensorStepRows * variant.reach &&
             x.radius() * problem.input.channels <= 16 * kTensorHaloChoices * variant.reach;
    case BlurFamily::kShared:
      return plain && radius <= kSharedMaxRadius;
    case BlurFamily::kWide:
      return plain && 255 * y.sum() <= UINT16_MAX;
    case BlurFamily::kRunning:
      return plain && is_flat(x) && is_flat(y) && x.radius() <= variant.reach;
    case BlurFamily::kPlanes:
      if (deep || radius > 16 * variant.reach || std::max(x.sum(), y.sum()) > 256) return false;
      // It writes 0 where a window has no mask at all. That is never shown if the centre counts.
      if (problem.input.channels % 2 == 1) return problem.masked && x.At(0) > 0 && y.At(0) > 0;
      return problem.weigh_by_alpha && !problem.masked;
    case BlurFamily::kPlanesDeep:
      return !weighted && radius <= 16 * variant.reach && std::min(x.radius(), y.radius()) > 0 &&
             problem.filter.divisor() == uint64_t{1} << 32;
    case BlurFamily::kTwoPass:
      return !weighted;
    case BlurFamily::kDigits:
    case BlurFamily::kWeighted:
      break;
  }
  return true;
}

int64_t BlurScratchBytes(const BlurVariant& variant, const BlurProblem& problem) {
  return WorksOnBytes(variant) || WorksOnPixels(variant) ? 0 : PassesScratchBytes(variant, problem);
}

int64_t BlurCostNs(const BlurVariant& variant, const BlurProblem& problem) {
  if (!WorksOnBytes(variant) && !WorksOnPixels(variant)) return PassesCostNs(variant, problem);
  double cost_ns = 0;
  for (const Rect& rect : problem.rects) {
    cost_ns += rect.area() *
               (WorksOnPixels(variant)
                    ? PixelNs(variant, problem, rect)
                    : 1.0 * problem.input.channels / FusedBytesPerNs(variant, problem.filter));
  }
  return static_cast<int64_t>(cost_ns);
}

Rounds BlurRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  if (WorksOnBytes(variant)) return BytesWork(variant, problem);
  if (WorksOnPixels(variant)) return PixelsWork(variant, problem);
  return PassesRounds(variant, problem, scratch);
}

}  // namespace gridfill
