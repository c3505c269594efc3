#include "kernels/blur/work.h"

#include <algorithm>
#include <memory>

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"
#include "kernels/blur/tile_work.h"

namespace gridfill {
namespace {

using Words = std::vector<uint32_t>;

bool IsFused(const BlurVariant& variant) {
  return variant.family == BlurFamily::kTensor || variant.family == BlurFamily::kShared;
}

// Rough speeds on a data-centre card. The two-pass kernels are also charged kTapsToStart a sample.
int64_t FusedBytesPerNs(const BlurVariant& variant, const Filter& filter) {
  if (variant.family == BlurFamily::kTensor) return 1000 / variant.reach;
  return 800 / (4 + filter.x.radius() + filter.y.radius());
}
int64_t TapsPerNs(const BlurVariant& variant) {
  if (variant.family == BlurFamily::kWide) return 150'000;
  return variant.family == BlurFamily::kWeighted ? 700 : 1500;
}
constexpr int kTapsToStart = 16;
constexpr int kWideTapsToStart = 300;

uint32_t BorderWord(const Filter& filter, int channels) {
  return !filter.opaque_border ? 0 : channels == 2 ? 0xff00ff00 : 0xff000000;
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
  FusedParams params = {.input = problem.input,
                        .output = problem.output,
                        .radius_x = filter.x.radius(),
                        .radius_y = filter.y.radius(),
                        .border_word = BorderWord(filter, channels),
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
  SumsShape(const BlurVariant& variant, const BlurProblem& problem, const Rect& rect) {
    const ImageView& input = problem.input;
    const Rect columns = problem.filter.ColumnsUnder(rect, input.width);
    x = columns.x / 16 * 16;
    width = columns.x + columns.width - x;
    const bool weighted = variant.family == BlurFamily::kWeighted;
    const bool wide = variant.family == BlurFamily::kWide;
    pitch_elements = RoundUp(weighted ? width : width * input.channels, 4);
    row_bytes = int64_t{pitch_elements} * (weighted ? 8 * (input.channels + 1) : wide ? 2 : 4);
    row_multiple = wide ? 8 : 1;  // its sums are transposed, and these make 16 bytes
  }

  int64_t Bytes(int rows) const { return RoundUp(rows, row_multiple) * row_bytes; }

  int x;
  int width;
  int pitch_elements;
  int64_t row_bytes;
  int row_multiple;
};

// Cuts the rectangles into bands that fill the scratch memory; when it is full, a new pair of
// rounds uses it again. Calls `add(band, sums, memory, first round, second round)` for each.
template <typename Add>
Rounds InTwoPasses(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch,
                   int64_t samples_per_band, Add add) {
  Rounds rounds;
  int64_t used_bytes = kMaxBlurScratchBytes;
  for (const Rect& rect : problem.rects) {
    const SumsShape sums(variant, problem, rect);
    const int64_t most_rows = std::min(samples_per_band / sums.width / problem.input.channels,
                                       kMaxBlurScratchBytes / sums.row_bytes);
    const int band_rows = static_cast<int>(
        std::clamp<int64_t>(most_rows / sums.row_multiple, 1, rect.height) * sums.row_multiple);
    for (int y = 0; y < rect.height; y += band_rows) {
      const Rect band = {rect.x, rect.y + y, rect.width, std::min(band_rows, rect.height - y)};
      if (used_bytes + sums.Bytes(band.height) > kMaxBlurScratchBytes) {
        rounds.resize(rounds.size() + 2);
        used_bytes = 0;
      }
      add(band, sums, scratch + used_bytes, rounds.end()[-2], rounds.back());
      used_bytes += sums.Bytes(band.height);
    }
  }
  return rounds;
}

Rounds PlainTwoPassWork(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  const ImageView& input = problem.input;
  const bool weighted = variant.family == BlurFamily::kWeighted;
  const auto taps_x = SparseTapWords(problem.filter.x);
  const auto taps_y = SparseTapWords(problem.filter.y);
  const int64_t taps_per_ns = TapsPerNs(variant);
  const int64_t most_taps = std::max(taps_x->size(), taps_y->size()) / 2 + kTapsToStart;
  const auto add = [&](Rect band, const SumsShape& sums, uint8_t* memory, auto& first,
                       auto& second) {
    TwoPassParams params = {.input = input,
                            .output = problem.output,
                            .mask = problem.mask,
                            .sums = memory,
                            .plane_elements = band.height * sums.pitch_elements,
                            .sums_pitch_elements = sums.pitch_elements,
                            .sums_x = sums.x,
                            .x = band.x,
                            .y = band.y,
                            .height = band.height,
                            .sum_x = problem.filter.x.sum(),
                            .sum_y = problem.filter.y.sum(),
                            .border = problem.filter.border,
                            .opaque_border = problem.filter.opaque_border,
                            .weigh_by_alpha = problem.weigh_by_alpha};
    for (const bool rows_pass : {false, true}) {
      const auto& taps = rows_pass ? taps_x : taps_y;
      const int pixels = rows_pass ? band.width : sums.width;
      params.rows_pass = rows_pass;
      params.tap_count = static_cast<int>(taps->size()) / 2;
      const Extent extent =
          weighted    ? Extent{pixels, band.height}
          : rows_pass ? Extent{pixels * input.channels, CeilDiv(band.height, kTwoPassRowGroup)}
                      : Extent{CeilDiv(pixels * input.pixel_bytes(), 4), band.height};
      WorkItem& item = (rows_pass ? second : first).emplace_back(variant, extent, params);
      item.constants = taps;
      item.depth = params.tap_count;
      item.cost_ns = int64_t{pixels} * band.height * input.channels *
                     (params.tap_count + kTapsToStart) / taps_per_ns;
    }
  };
  return InTwoPasses(variant, problem, scratch, kBandCostNs * taps_per_ns / most_taps, add);
}

Rounds WideWork(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  const int64_t taps_per_ns = TapsPerNs(variant);
  const Filter filter = FitToBytes(problem.filter);
  const ImageView& input = problem.input;
  const int channels = input.channels;
  const auto taps_x = std::make_shared<const Words>(WideTapWords(filter.x));
  const auto taps_y = std::make_shared<const Words>(WideTapWords(filter.y));
  const auto add_item = [&](auto& round, Extent extent, const WideParams& params,
                            const auto& taps) {
    WorkItem& item = round.emplace_back(variant, extent, params);
    item.constants = taps;
    item.depth = params.radius;
    item.cost_ns = int64_t{extent.width} * extent.height * (2 * params.radius + kWideTapsToStart) /
                   taps_per_ns;
  };
  const auto add = [&](Rect band, const SumsShape& sums, uint8_t* memory, auto& first,
                       auto& second) {
    const int sums_pitch_bytes = 2 * RoundUp(band.height, sums.row_multiple);
    add_item(first, {sums.width * channels, band.height},
             {.input = input.data + sums.x * channels,
              .output = memory,
              .input_pitch_bytes = input.pitch_bytes,
              .input_length = input.height,
              .first_row = band.y,
              .output_pitch_bytes = sums_pitch_bytes,
              .radius = filter.y.radius(),
              .border_word = BorderWord(filter, channels),
              .border = filter.border},
             taps_y);
    for (int c = 0; c < channels; ++c) {
      const uint32_t border_sum =
          filter.opaque_border && c == channels - 1 ? 255 * filter.y.sum() : 0;
      add_item(
          second, {2 * band.height, band.width},
          {.input = memory + c * sums_pitch_bytes,
           .output = problem.output + int64_t{band.y} * input.pitch_bytes + band.x * channels + c,
           .input_pitch_bytes = channels * sums_pitch_bytes,
           .input_first = sums.x,
           .input_length = input.width,
           .first_row = band.x,
           .output_pitch_bytes = input.pitch_bytes,
           .channels = channels,
           .radius = filter.x.radius(),
           .border_word = border_sum << 16 | border_sum,
           .divisor = static_cast<uint32_t>(filter.divisor()),
           .border = filter.border},
          taps_x);
    }
  };
  const int64_t most_taps =
      4 * std::max(filter.x.radius(), filter.y.radius()) + 2 * kWideTapsToStart;
  return InTwoPasses(variant, problem, scratch, kBandCostNs * taps_per_ns / most_taps, add);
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
    AddTwoPassVariants(*list);
    AddWeightedVariants(*list);
    return list;
  }();
  return *variants;
}

BlurKind KindOf(const Filter& filter, int channels, int sample_bytes, int weights) {
  const auto flat = [](const Taps& taps) {
    return std::ranges::count(taps.weights, 1) == std::ssize(taps.weights);
  };
  return {filter.x.radius(),
          filter.y.radius(),
          channels,
          sample_bytes,
          weights,
          filter.x.sum(),
          filter.y.sum(),
          flat(filter.x) && flat(filter.y),
          filter.x.At(0) > 0 && filter.y.At(0) > 0};
}

bool CanServe(const BlurVariant& variant, const BlurKind& kind) {
  if (WorksInTiles(variant)) return TilesCanServe(variant, kind);
  if (kind.weights > 0 || variant.family == BlurFamily::kWeighted)
    return variant.family == BlurFamily::kWeighted;
  if (variant.family == BlurFamily::kTwoPass) return true;
  if (kind.sample_bytes != 1) return false;
  if (variant.family == BlurFamily::kWide) return 255 * kind.sum_y <= UINT16_MAX;
  if (variant.family == BlurFamily::kShared) {
    return std::max(kind.radius_x, kind.radius_y) <= kSharedMaxRadius;
  }
  return kind.radius_x <= 64 && 2 * kind.radius_y <= kTensorStepRows * variant.reach &&
         kind.radius_x * kind.channels <= 16 * kTensorHaloChoices * variant.reach;
}

int64_t BlurScratchBytes(const BlurVariant& variant, const BlurProblem& problem) {
  if (IsFused(variant)) return 0;
  if (WorksInTiles(variant)) return TilesScratchBytes(variant, problem);
  int64_t bytes = 0;
  for (const Rect& rect : problem.rects)
    bytes += SumsShape(variant, problem, rect).Bytes(rect.height);
  return std::min(bytes, kMaxBlurScratchBytes);
}

int64_t BlurCostNs(const BlurVariant& variant, const BlurProblem& problem) {
  if (WorksInTiles(variant)) return TilesCostNs(variant, problem);
  const Filter& filter = problem.filter;
  const bool wide = variant.family == BlurFamily::kWide;
  const auto taps = [wide](const Taps& axis) {
    return std::ssize(axis.weights) +
           (wide ? kWideTapsToStart : kTapsToStart - std::ranges::count(axis.weights, 0));
  };
  int64_t samples = 0;
  int64_t column_sums = 0;
  for (const Rect& rect : problem.rects) {
    samples += rect.area() * problem.input.channels;
    column_sums += int64_t{filter.ColumnsUnder(rect, problem.input.width).width} * rect.height *
                   problem.input.channels;
  }
  if (IsFused(variant)) return samples / FusedBytesPerNs(variant, filter);
  return (column_sums * taps(filter.y) + (wide ? 2 : 1) * samples * taps(filter.x)) /
         TapsPerNs(variant);
}

Rounds BlurRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  if (WorksInTiles(variant)) return TilesRounds(variant, problem, scratch);
  if (IsFused(variant)) return FusedWork(variant, problem);
  return (variant.family == BlurFamily::kWide ? WideWork : PlainTwoPassWork)(variant, problem,
                                                                             scratch);
}

}  // namespace gridfill
