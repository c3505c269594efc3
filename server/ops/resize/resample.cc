#include "server/ops/resize/resample.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/resize/resample.h"
#include "server/base/memo.h"

namespace gridfill {
namespace {

// For one tap of one channel.
constexpr double kCpuNs = 0.6;
constexpr double kQuickGpuNs = 0.00015;
constexpr double kGeneralGpuNs = 0.002;
// For computing one weight.
constexpr int64_t kWeightNs = 50;

// Whose weights add up closely enough to 1 that an 8-bit alpha of 255 stays so.
constexpr int kMostTapsForOpaque = 10'000;

enum TuningIndex { kQuickRows, kQuickColumns, kGeneral };

OpSamples Samples(PixelFormat format, int timed_count) {
  const auto resize = [](int width, int height, const char* filter) {
    return absl::StrCat("resize { fit: FIT_EXACT enlarge: true max_width: ", width,
                        " max_height: ", height, " filter: RESIZE_FILTER_", filter, " }");
  };
  return {{Sample({701, 77, format}, resize(70, 33, "LANCZOS")),
           Sample({37, 5, format}, resize(99, 41, "BICUBIC")),
           Sample({9, 45, PixelFormat::kGray, format == PixelFormat::kRgb ? 1 : 2},
                  resize(1, 1, "BILINEAR"))},
          std::vector(timed_count, Sample({1920, 1080, format}, resize(640, 360, "LANCZOS")))};
}

const TuningClass& Tuning(TuningIndex index) {
  const auto quick = [] { return Samples(PixelFormat::kRgb, 32); };
  static const auto* const classes = new std::vector<TuningClass>{
      {"resize", "filtered, along rows", Addresses(QuickRowVariants()), quick},
      {"resize", "filtered, down columns", Addresses(QuickColumnVariants()), quick},
      {"resize", "filtered, 16 bits or with alpha", Addresses(GeneralResampleVariants()),
       [] { return Samples(PixelFormat::kRgba, 4); }}};
  return (*classes)[index];
}

// The key says whether the table is a PackedWeightTable.
using TableMemo = Memo<std::pair<ResampleAxis, bool>, uint32_t>;
TableMemo& Tables() {
  static auto* const memo = new TableMemo(32 * kMiB);
  return *memo;
}

template <typename Type, bool kByAlpha>
void ResampleOnCpu(const ResampleParams& p, const uint32_t* table, Rect band) {
  using Sample = typename Type::Sample;
  std::vector<ResampleSums<Type, kByAlpha>> sums;
  for (int y = band.y; y < band.bottom(); ++y) {
    Sample* out = p.output.Row<Sample>(y);
    if (!p.down_columns) {
      for (int x = 0; x < band.width; ++x) {
        ResamplePixel<Type, kByAlpha>(p.input.Row(y + p.row_shift), p.input.pixel_bytes(),
                                      table + x * p.table_row_words, out + x * Type::kChannels);
      }
      continue;
    }
    // A whole row of sums at a time, so that memory is read in order.
    const auto* row = reinterpret_cast<const int*>(table + y * p.table_row_words);
    sums.assign(band.width, {});
    int total_weight = 0;
    for (int tap = 0; tap < row[1]; ++tap) {
      const Sample* in = p.input.Row<Sample>(row[0] + tap + p.row_shift);
      const int weight = row[kTableHeadWords + tap];
      for (auto& pixel : sums) pixel.Add(std::exchange(in, in + Type::kChannels), weight);
      total_weight += weight;
    }
    for (int x = 0; x < band.width; ++x) sums[x].Store(total_weight, out + x * Type::kChannels);
  }
}

// One direction's pass.
struct Pass {
  ResampleAxis axis;
  bool down_columns;
  ImageLayout output;
  const Variant* variant;
  bool quick;
  double pixel_ns;
  TableMemo::Table table;
};

class ResampleOp : public Op {
 public:
  ResampleOp(ResampleFilter filter, const Fitted& fitted, const OpContext& context)
      : weigh_by_alpha_(context.weighs_by_alpha()) {
    const auto axis_of = [&](const FittedAxis& axis) {
      return ResampleAxis{filter,       axis.from, axis.to,
                          axis.skipped, axis.kept, context.input.sample_bytes == 2};
    };
    const ResampleAxis down = axis_of(fitted.y);
    // An axis that is only cropped takes part too: its weights are then a 1 among zeros.
    const bool resamples_rows = fitted.x.scales() || fitted.x.kept != fitted.x.from;
    if (resamples_rows) {
      first_row_ = fitted.y.scales() ? down.InputsOf(0).x : static_cast<int>(down.skipped);
      const int rows =
          fitted.y.scales() ? down.InputsOf(down.kept - 1).right() - first_row_ : down.kept;
      AddPass(axis_of(fitted.x), false, {fitted.x.kept, rows}, context);
    }
    if (fitted.y.scales()) AddPass(down, true, fitted.size(), context);
  }

  Motion motion() const override { return kMoves; }
  ImageLayout output() const override { return passes_.back().output; }

  bool keeps_opaque() const override {
    return std::ranges::all_of(passes_, [](const Pass& pass) {
      return pass.axis.exact_sum || pass.axis.most_taps() <= kMostTapsForOpaque;
    });
  }

  Needs needs() const override {
    Needs needs = {.scratch_bytes = passes_.size() == 2 ? passes_[0].output.padded_bytes() : 0};
    for (const Pass& pass : passes_) {
      needs += {.host_bytes = int64_t{4} * pass.axis.kept * (pass.axis.most_taps() + 10),
                .cost_ns = static_cast<int64_t>(pass.output.pixels() * pass.pixel_ns)};
    }
    return needs;
  }

  Bands Preparation() override {
    Bands bands;
    for (Pass& pass : passes_) {
      pass.table = Tables().Find({pass.axis, pass.quick});
      if (pass.table != nullptr) continue;
      AddBand(bands, kWeightNs * pass.axis.kept * pass.axis.most_taps(), [&pass] {
        pass.table = Tables().Get({pass.axis, pass.quick}, [&] {
          return pass.quick ? PackedWeightTable(pass.axis) : WeightTable(pass.axis);
        });
      });
    }
    return bands;
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    for (const Pass& pass : passes_) {
      const ResampleParams params = Params(pass, images);
      AddRowBands(bands, params.output.whole(), pass.output.width * pass.pixel_ns,
                  [params, table = pass.table->data()](Rect band) {
                    WithPixelType(params.input, [&](auto type) {
                      using Type = decltype(type);
                      if constexpr (Type::kChannels % 2 == 0) {
                        if (params.weigh_by_alpha)
                          return ResampleOnCpu<Type, true>(params, table, band);
                      }
                      ResampleOnCpu<Type, false>(params, table, band);
                    });
                  });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds;
    for (const Pass& pass : passes_) {
      const ResampleParams params = Params(pass, images);
      Rect extent = params.output.whole();
      if (pass.quick && pass.down_columns) extent.width = params.output.pitch_bytes / 16;
      AddBands(*pass.variant, params, extent, pass.pixel_ns * pass.output.width / extent.width,
               rounds.emplace_back(), pass.table);
    }
    return rounds;
  }

 private:
  void AddPass(const ResampleAxis& axis, bool down_columns, Extent size, const OpContext& context) {
    const ImageLayout output = context.input.WithSize(size);
    const bool quick = context.on_gpu() && output.sample_bytes == 1 && !weigh_by_alpha_;
    const TuningIndex tuning = !quick ? kGeneral : down_columns ? kQuickColumns : kQuickRows;
    const double tap_ns = quick ? kQuickGpuNs : context.on_gpu() ? kGeneralGpuNs : kCpuNs;
    passes_.push_back({axis, down_columns, output,
                       context.on_gpu() ? &context.variants->Choose(Tuning(tuning)) : nullptr,
                       quick, tap_ns * output.channels() * (axis.most_taps() + 8)});
  }

  ResampleParams Params(const Pass& pass, const OpImages& images) const {
    const ImageView between = passes_[0].output.ViewAt(images.scratch);
    return {.input = &pass == &passes_.front() ? images.input : between,
            .output = &pass == &passes_.back() ? images.output : between,
            .row_shift = pass.down_columns ? -first_row_ : first_row_,
            .table_row_words = kTableHeadWords + pass.axis.most_taps(),
            .down_columns = pass.down_columns,
            .weigh_by_alpha = weigh_by_alpha_};
  }

  const bool weigh_by_alpha_;
  int first_row_ = 0;  // the first input row that the row pass works on
  std::vector<Pass> passes_;
};

}  // namespace

std::unique_ptr<Op> Resample(ResampleFilter filter, const Fitted& fitted,
                             const OpContext& context) {
  return std::make_unique<ResampleOp>(filter, fitted, context);
}

TuningClasses ResampleTuning() {
  return {&Tuning(kQuickRows), &Tuning(kQuickColumns), &Tuning(kGeneral)};
}

}  // namespace gridfill
