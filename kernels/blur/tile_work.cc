#include "kernels/blur/tile_work.h"

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"

namespace gridfill {
namespace {

// Of one pixel of `rect`. Each tile reads its whole halo, however little of it the rectangle fills.
double PixelNs(const BlurVariant& variant, const BlurProblem& problem, Rect rect) {
  const auto read = [](int length, int tile, int radius) {
    return 1 + 2.0 * radius / std::min(length, tile);
  };
  const double samples = read(rect.width, variant.tile.width, problem.filter.x.radius()) *
                         read(rect.height, variant.tile.height, problem.filter.y.radius()) *
                         (problem.input.channels + (problem.mask.data != nullptr ? 1 : 0));
  return samples * (variant.family == BlurFamily::kRunning ? 0.0007 : 0.0014);
}

// A lone tap is one more than its bytes hold. Halving it changes no quotient.
Filter WithoutFullTaps(Filter filter, int tap_bytes) {
  for (Taps* taps : {&filter.x, &filter.y}) {
    if (taps->At(0) == 1U << 8 * tap_bytes) taps->weights = {taps->At(0) / 2};
  }
  return filter;
}

}  // namespace

bool TilesCanServe(const BlurVariant& variant, const BlurKind& kind) {
  if (variant.family == BlurFamily::kRunning) {
    return kind.box && kind.sample_bytes == 1 && kind.weights == 0 &&
           kind.radius_x <= variant.reach;
  }
  if (kind.radius_x > kPlanesMaxRadius) return false;
  if (variant.family == BlurFamily::kPlanesDeep) return kind.sample_bytes == 2 && kind.weights == 0;
  return kind.sample_bytes == 1 && std::max(kind.sum_x, kind.sum_y) <= 256 &&
         kind.weights == (variant.family == BlurFamily::kPlanesOneWeight ? 1 : 2);
}

int64_t TilesCostNs(const BlurVariant& variant, const BlurProblem& problem) {
  double cost_ns = 0;
  for (const Rect& rect : problem.rects) cost_ns += rect.area() * PixelNs(variant, problem, rect);
  return static_cast<int64_t>(cost_ns);
}

Rounds TilesRounds(const BlurVariant& variant, const BlurProblem& problem) {
  const int tap_bytes = problem.input.sample_bytes;
  const Filter filter = WithoutFullTaps(problem.filter, tap_bytes);
  const Surroundings input = {problem.input, filter.border, filter.opaque_border};
  Rounds rounds(1);
  const auto add = [&](const auto& params, std::vector<uint32_t> words) {
    const auto constants = std::make_shared<const std::vector<uint32_t>>(std::move(words));
    for (const Rect& rect : problem.rects) {
      AddBands(variant, params, rect, PixelNs(variant, problem, rect), rounds[0], constants);
    }
  };
  if (variant.family == BlurFamily::kRunning) {
    const auto area = static_cast<uint32_t>(filter.divisor());
    add(RunningParams{input, problem.output, filter.x.radius(), filter.y.radius(), area / 2,
                      Divider(area)},
        {});
  } else {
    add(PlanesParams{input, problem.output, problem.mask, filter.divisor(), filter.x.radius(),
                     filter.y.radius(), problem.weigh_by_alpha},
        PlanesWords(filter, tap_bytes));
  }
  return rounds;
}

}  // namespace gridfill
