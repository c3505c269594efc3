#include "kernels/blur/work.h"

#include <algorithm>
#include <memory>

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"

namespace gridfill {
namespace {

using Words = std::vector<uint32_t>;
using Rounds = std::vector<std::vector<WorkItem>>;

bool IsFused(const BlurVariant& variant) {
  return variant.family == BlurFamily::kTensor || variant.family == BlurFamily::kShared;
}

Rounds FusedWork(const BlurVariant& variant, const BlurProblem& problem) {
  const Filter filter = FitToBytes(problem.filter);
  const int channels = problem.input.channels;
  const bool tensor = variant.family == BlurFamily::kTensor;
  auto constants = std::make_shared<Words>();
  if (tensor) {
    *constants = TensorTapWords(filter, channels, variant.reach);
  } else {
    *constants = filter.x.weights;
    constants->insert(constants->end(), filter.y.weights.begin(), filter.y.weights.end());
  }
  const auto divisor = static_cast<uint32_t>(filter.divisor());
  const uint32_t opaque_word = channels == 2 ? 0xff00ff00 : 0xff000000;
  FusedParams params = {.input = problem.input,
                        .output = problem.output,
                        .radius_x = filter.x.radius(),
                        .radius_y = filter.y.radius(),
                        .border_word = filter.opaque_border ? opaque_word : 0,
                        .divisor = divisor,
                        .reciprocal = divisor == 65536 ? 0 : Reciprocal(divisor),
                        .border = filter.border};
  const int64_t bytes_per_ns =
      tensor ? 1000 / variant.reach : 800 / (4 + params.radius_x + params.radius_y);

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

std::shared_ptr<const Words> SparseTapWords(const Taps& taps) {
  auto words = std::make_shared<Words>();
  for (int offset = -taps.radius(); offset <= taps.radius(); ++offset) {
    if (taps.At(offset) == 0) continue;
    words->insert(words->end(), {static_cast<uint32_t>(offset), taps.At(offset)});
  }
  return words;
}

// The column sums that a rectangle's rows need.
struct SumsShape {
  SumsShape(const BlurProblem& problem, const Rect& rect) {
    const ImageView& input = problem.input;
    const int radius = problem.filter.x.radius();
    const bool wraps = problem.filter.border == Border::kWrap &&
                       (rect.x < radius || rect.x + rect.width + radius > input.width);
    x = wraps ? 0 : std::max(rect.x - radius, 0) / 4 * 4;  // on a whole word
    width = (wraps ? input.width : std::min(rect.x + rect.width + radius, input.width)) - x;
    const bool weighted = problem.kind().weighted;
    pitch_elements = RoundUp(weighted ? width : width * input.channels, 4);
    row_bytes = int64_t{pitch_elements} * (weighted ? 8 * (input.channels + 1) : 4);
  }

  int x;
  int width;
  int pitch_elements;
  int64_t row_bytes;
};

// Bands fill the scratch memory; when it is full, a new pair of rounds uses it again.
Rounds TwoPassWork(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  const ImageView& input = problem.input;
  const bool weighted = variant.family == BlurFamily::kWeighted;
  const auto taps_x = SparseTapWords(problem.filter.x);
  const auto taps_y = SparseTapWords(problem.filter.y);
  const int64_t taps_per_ns = weighted ? 1000 : 5000;
  TwoPassParams params = {.input = input,
                          .output = problem.output,
                          .mask = problem.mask,
                          .sum_x = problem.filter.x.sum(),
                          .sum_y = problem.filter.y.sum(),
                          .border = problem.filter.border,
                          .opaque_border = problem.filter.opaque_border,
                          .weigh_by_alpha = problem.weigh_by_alpha};
  const auto add = [&](std::vector<WorkItem>& round, bool rows_pass, Extent extent, int pixels) {
    const auto& taps = rows_pass ? taps_x : taps_y;
    params.rows_pass = rows_pass;
    params.tap_count = static_cast<int>(taps->size()) / 2;
    WorkItem& item = round.emplace_back(variant, extent, params);
    item.constants = taps;
    item.depth = params.tap_count;
    item.cost_ns =
        int64_t{pixels} * params.height * input.channels * (params.tap_count + 16) / taps_per_ns;
  };

  Rounds rounds;
  int64_t used_bytes = kMaxBlurScratchBytes;
  for (const Rect& rect : problem.rects) {
    const SumsShape sums(problem, rect);
    const int64_t row_taps =
        int64_t{sums.width} * input.channels * (std::max(taps_x->size(), taps_y->size()) / 2 + 16);
    const int64_t band_rows = std::clamp<int64_t>(kBandCostNs * taps_per_ns / row_taps, 1,
                                                  kMaxBlurScratchBytes / sums.row_bytes);
    for (int y = 0; y < rect.height; y += params.height) {
      params.height = static_cast<int>(std::min<int64_t>(band_rows, rect.height - y));
      if (used_bytes + params.height * sums.row_bytes > kMaxBlurScratchBytes) {
        rounds.resize(rounds.size() + 2);
        used_bytes = 0;
      }
      params.sums = scratch + used_bytes;
      used_bytes += params.height * sums.row_bytes;
      params.plane_elements = params.height * sums.pitch_elements;
      params.sums_pitch_elements = sums.pitch_elements;
      params.sums_x = sums.x;
      params.x = rect.x;
      params.y = rect.y + y;
      add(rounds.end()[-2], false,
          {weighted ? sums.width : CeilDiv(sums.width * input.pixel_bytes(), 4), params.height},
          sums.width);
      add(rounds.back(), true,
          weighted ? Extent{rect.width, params.height}
                   : Extent{rect.width * input.channels, CeilDiv(params.height, kTwoPassRowGroup)},
          rect.width);
    }
  }
  return rounds;
}

}  // namespace

std::span<const BlurVariant> BlurVariants() {
  static const auto* const variants = [] {
    auto* list = new std::vector<BlurVariant>;
    AddTensorVariants(*list);
    AddSharedVariants(*list);
    AddTwoPassVariants(*list);
    AddWeightedVariants(*list);
    return list;
  }();
  return *variants;
}

bool CanServe(const BlurVariant& variant, const BlurKind& kind) {
  if (kind.weighted != (variant.family == BlurFamily::kWeighted)) return false;
  if (!IsFused(variant)) return true;
  if (kind.sample_bytes != 1) return false;
  if (variant.family == BlurFamily::kShared) {
    return std::max(kind.radius_x, kind.radius_y) <= kSharedMaxRadius;
  }
  return kind.radius_x <= 64 && 2 * kind.radius_y <= kTensorStepRows * variant.reach &&
         kind.radius_x * kind.channels <= 16 * kTensorHaloChoices * variant.reach;
}

int64_t BlurScratchBytes(const BlurVariant& variant, const BlurProblem& problem) {
  if (IsFused(variant)) return 0;
  int64_t bytes = 0;
  for (const Rect& rect : problem.rects) bytes += SumsShape(problem, rect).row_bytes * rect.height;
  return std::min(bytes, kMaxBlurScratchBytes);
}

Rounds BlurRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  return IsFused(variant) ? FusedWork(variant, problem) : TwoPassWork(variant, problem, scratch);
}

}  // namespace gridfill
