#include "kernels/blur/pass_work.h"

#include <algorithm>
#include <memory>

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"

namespace gridfill {
namespace {

using Words = std::vector<uint32_t>;

// Rough speeds on a data-centre card. Each sample is also charged some taps to start.
int64_t TapsPerNs(const BlurVariant& variant) {
  if (variant.family == BlurFamily::kTwoPass) return 1500;
  return variant.family == BlurFamily::kWeighted ? 700 : 150'000;
}
constexpr int kTapsToStart = 16;
constexpr int kWideTapsToStart = 300;

// A warp on tensor cores filters a whole patch of bytes by rows, however few of them are wanted.
int64_t WholeWarpsArea(Extent extent) {
  return int64_t{RoundUp(extent.width, 32)} * RoundUp(extent.height, kWideWarpRows);
}

// How many bytes the digits kernel's numbers have.
struct Digits {
  explicit Digits(const BlurProblem& problem) {
    const auto growth = [](const Taps& taps) { return taps.sum() <= 256 ? 1 : 2; };
    channels = problem.input.channels + (problem.masked ? 1 : 0);
    term = problem.input.sample_bytes * (problem.weigh_by_alpha ? 2 : 1) + (problem.masked ? 1 : 0);
    column_sum = term + growth(problem.filter.y);
    sum = column_sum + growth(problem.filter.x);
  }

  int channels, term, column_sum, sum;
};

int TapDigits(const Taps& taps) { return std::ranges::max(taps.weights) < 256 ? 1 : 2; }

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
    if (variant.family != BlurFamily::kDigits) return;
    const Digits digits(problem);
    row_bytes =
        digits.channels * (width * digits.column_sum + RoundUp(rect.width, 16) * digits.sum);
    row_multiple = 16;
  }

  int64_t Bytes(int rows) const { return RoundUp(rows, row_multiple) * row_bytes; }

  int x;
  int width;
  int pitch_elements;
  int64_t row_bytes;
  int row_multiple;
};

// Cuts the rectangles into bands that fill the scratch memory; when it is full, later rounds use it
// again. Calls `add(band, sums, memory, rounds)` for each, with a round for each launch.
template <typename Add>
Rounds InBands(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch,
               int64_t samples_per_band, Add add) {
  const size_t launches = variant.family == BlurFamily::kDigits ? 3 : 2;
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
        rounds.resize(rounds.size() + launches);
        used_bytes = 0;
      }
      add(band, sums, scratch + used_bytes, &rounds[rounds.size() - launches]);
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
  const auto add = [&](Rect band, const SumsShape& sums, uint8_t* memory, Round* rounds) {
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
      WorkItem& item = rounds[rows_pass ? 1 : 0].emplace_back(variant, extent, params);
      item.constants = taps;
      item.depth = params.tap_count;
      item.cost_ns = int64_t{pixels} * band.height * input.channels *
                     (params.tap_count + kTapsToStart) / taps_per_ns;
    }
  };
  return InBands(variant, problem, scratch, kBandCostNs * taps_per_ns / most_taps, add);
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
    item.cost_ns = WholeWarpsArea(extent) * (2 * params.radius + kWideTapsToStart) / taps_per_ns;
  };
  const auto add = [&](Rect band, const SumsShape& sums, uint8_t* memory, Round* rounds) {
    const int sums_pitch_bytes = 2 * RoundUp(band.height, sums.row_multiple);
    add_item(rounds[0], {sums.width * channels, band.height},
             {.input = input.data + sums.x * channels,
              .output = memory,
              .input_pitch_bytes = input.pitch_bytes,
              .input_length = input.height,
              .first_row = band.y,
              .output_pitch_bytes = sums_pitch_bytes,
              .radius = filter.y.radius(),
              .border_word = filter.BorderWord(channels),
              .border = filter.border},
             taps_y);
    for (int c = 0; c < channels; ++c) {
      const uint32_t border_sum =
          filter.opaque_border && c == channels - 1 ? 255 * filter.y.sum() : 0;
      add_item(
          rounds[1], {2 * band.height, band.width},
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
  return InBands(variant, problem, scratch, kBandCostNs * taps_per_ns / most_taps, add);
}

Rounds DigitsWork(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  const ImageView& input = problem.input;
  const Filter filter = WithoutFullTaps(problem.filter, input.sample_bytes);
  const Digits digits(problem);
  const int64_t taps_per_ns = TapsPerNs(variant);
  const auto taps_x = std::make_shared<const Words>(WideTapWords(filter.x, TapDigits(filter.x)));
  const auto taps_y = std::make_shared<const Words>(WideTapWords(filter.y, TapDigits(filter.y)));
  const auto pass_along = [](const Taps& taps) {
    return DigitPass{.radius = static_cast<int16_t>(taps.radius()),
                     .tap_digits = static_cast<int8_t>(TapDigits(taps))};
  };
  DigitPass down = pass_along(filter.y), across = pass_along(filter.x);
  const auto taps_per_sum = [&](const DigitPass& pass) {
    return digits.column_sum * pass.tap_digits * (2 * pass.radius + kWideTapsToStart);
  };
  const auto add_item = [&](Round& round, const Variant& kernel, Extent extent, const auto& params,
                            const auto& taps) {
    WorkItem& item = round.emplace_back(kernel, extent, params);
    item.constants = taps;
    item.depth = taps_per_sum(params.pass);
    item.cost_ns = WholeWarpsArea(extent) * item.depth / taps_per_ns;
  };
  const auto add = [&](Rect band, const SumsShape& sums, uint8_t* memory, Round* rounds) {
    down.sums = {memory, RoundUp(band.height, 16), sums.width, digits.column_sum};
    across.sums = {down.sums.Row(digits.channels, 0, 0), RoundUp(band.width, 16), band.height,
                   digits.sum};
    down.first_row = band.y;
    across.first_row = band.x;
    for (int c = 0; c < digits.channels; ++c) {
      const bool is_opaque = filter.opaque_border && c == input.channels - 1;
      const uint64_t sample = is_opaque ? (1 << 8 * input.sample_bytes) - 1 : c == input.channels;
      down.border_value = sample * (problem.masked ? 255 : 1);
      across.border_value = down.border_value * filter.y.sum();
      down.channel = across.channel = static_cast<int8_t>(c);
      add_item(rounds[0], variant, {sums.width, band.height},
               DigitColumnsParams{down, input, problem.mask, sums.x, digits.term, filter.border,
                                  problem.weigh_by_alpha},
               taps_y);
      add_item(rounds[1], DigitRowsVariant(), {band.height, band.width},
               DigitRowsParams{across, down.sums, sums.x, input.width, filter.border}, taps_x);
    }
    rounds[2]
        .emplace_back(DigitQuotientsVariant(), Extent{band.width, band.height},
                      DigitQuotientsParams{across.sums,
                                           input,
                                           problem.output,
                                           filter.divisor(),
                                           {band.x, band.y},
                                           problem.masked,
                                           problem.weigh_by_alpha})
        .cost_ns = band.area() * digits.channels * digits.sum / 1500;
  };
  const int64_t most_taps = std::max(taps_per_sum(down), taps_per_sum(across));
  return InBands(variant, problem, scratch, kBandCostNs * taps_per_ns / most_taps * input.channels,
                 add);
}

}  // namespace

int64_t PassesScratchBytes(const BlurVariant& variant, const BlurProblem& problem) {
  int64_t bytes = 0;
  for (const Rect& rect : problem.rects)
    bytes += SumsShape(variant, problem, rect).Bytes(rect.height);
  return std::min(bytes, kMaxBlurScratchBytes);
}

int64_t PassesCostNs(const BlurVariant& variant, const BlurProblem& problem) {
  const Filter& filter = problem.filter;
  const bool wide = variant.family == BlurFamily::kWide;
  const Digits digits(problem);
  const auto taps = [&](const Taps& axis) {
    const int64_t count = std::ssize(axis.weights);
    if (variant.family == BlurFamily::kDigits)
      return (count + kWideTapsToStart) * digits.column_sum * TapDigits(axis);
    return count + (wide ? kWideTapsToStart : kTapsToStart - std::ranges::count(axis.weights, 0));
  };
  const auto area = [&](Extent extent) {
    const bool tensor = wide || variant.family == BlurFamily::kDigits;
    return tensor ? WholeWarpsArea(extent) : int64_t{extent.width} * extent.height;
  };
  int64_t column_sums = 0;
  int64_t row_sums = 0;
  for (const Rect& rect : problem.rects) {
    const int columns = filter.ColumnsUnder(rect, problem.input.width).width;
    // The wide kernel goes down all channels at once, and its column sums have two bytes.
    column_sums += wide ? area({columns * digits.channels, rect.height})
                        : area({columns, rect.height}) * digits.channels;
    row_sums += area({rect.height * (wide ? 2 : 1), rect.width}) * digits.channels;
  }
  return (column_sums * taps(filter.y) + row_sums * taps(filter.x)) / TapsPerNs(variant);
}

Rounds PassesRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  if (variant.family == BlurFamily::kDigits) return DigitsWork(variant, problem, scratch);
  if (variant.family == BlurFamily::kWide) return WideWork(variant, problem, scratch);
  return PlainTwoPassWork(variant, problem, scratch);
}

}  // namespace gridfill
