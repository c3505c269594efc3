#include "server/ops/average/average.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "kernels/average/work.h"

namespace gridfill {
namespace {

int64_t CpuRowNs(const AverageProblem& problem, int outputs) {
  return int64_t{outputs} * (2 * problem.x.most_inputs() + 8);
}

// Makes one part of the output, an input row at a time. So however large a footprint is, the work
// can stop after any row.
template <typename Type>
class PartAverager {
 public:
  PartAverager(const AverageProblem& problem, Rect part) : problem_(problem), part_(part) {}

  // Each output row has `most_inputs` turns. They are taken in order.
  void TakeTurn(int turn) {
    const int turns = problem_.y.most_inputs();
    const int y = part_.y + turn / turns;
    const int row = turn % turns;
    if (turn == 0) {
      sums_.resize(part_.width);
      for (int x = part_.x; x < part_.right(); ++x) across_.push_back(problem_.x.Span(x));
    }
    const AreaSpan down = problem_.y.Span(y);
    if (row < down.count) AddRow(down.first + row, down.Weight(row, problem_.y.unit));
    if (row == down.count - 1) Store(y, down.TotalWeight(problem_.y.unit));
  }

 private:
  using Sample = typename Type::Sample;

  void AddRow(int y, uint32_t weight) {
    for (int x = 0; x < part_.width; ++x) {
      const AreaSpan span = across_[x];
      const Sample* pixel = problem_.input.Row<Sample>(y) + span.first * Type::kChannels;
      AreaSums<Type> sums = sums_[x];
      for (int i = 0; i < span.count; ++i, pixel += Type::kChannels) {
        sums.Add(pixel, weight * span.Weight(i, problem_.x.unit), problem_.weigh_by_alpha);
      }
      sums_[x] = sums;
    }
  }

  void Store(int y, uint64_t total_weight) {
    Sample* pixel = problem_.output.Row<Sample>(y) + part_.x * Type::kChannels;
    for (int x = 0; x < part_.width; ++x, pixel += Type::kChannels) {
      sums_[x].Store(total_weight * across_[x].TotalWeight(problem_.x.unit),
                     problem_.weigh_by_alpha, pixel);
      sums_[x] = {};
    }
  }

  const AverageProblem problem_;
  const Rect part_;
  std::vector<AreaSpan> across_;
  std::vector<AreaSums<Type>> sums_;
};

}  // namespace

Averager::Averager(AreaAxis x, AreaAxis y, Extent size, const OpContext& context)
    : problem_{context.input.ViewAt(nullptr), context.input.WithSize(size).ViewAt(nullptr), x, y,
               context.weighs_by_alpha()},
      on_gpu_(context.on_gpu()) {
  if (on_gpu_ && CanAverageQuickly(problem_)) quick_ = &context.variants->Choose(AverageTuning());
}

Needs Averager::NeedsFor(std::span<const Rect> parts) const {
  if (!on_gpu_) return {.cost_ns = Area(parts) * problem_.y.most_inputs() * CpuRowNs(problem_, 1)};
  return {.scratch_bytes = quick_ == nullptr ? AverageScratchBytes(problem_) : 0,
          .cost_ns = static_cast<int64_t>(Area(parts) * AverageNsPerOutput(quick_, problem_))};
}

AverageProblem Averager::On(const OpImages& images) const {
  return {images.input, images.output, problem_.x, problem_.y, problem_.weigh_by_alpha};
}

Bands Averager::CpuWork(const OpImages& images, std::span<const Rect> parts) const {
  Bands bands;
  for (const Rect& part : parts) {
    WithPixelType(images.input, [&](auto type) {
      const auto averager = std::make_shared<PartAverager<decltype(type)>>(On(images), part);
      AddRowBands(bands, {.height = part.height * problem_.y.most_inputs()},
                  CpuRowNs(problem_, part.width), [averager](Rect turns) {
                    for (int turn = turns.y; turn < turns.bottom(); ++turn)
                      averager->TakeTurn(turn);
                  });
    });
  }
  return bands;
}

Rounds Averager::GpuWork(const OpImages& images, std::span<const Rect> parts) const {
  return AverageWork(quick_, On(images), parts, images.scratch);
}

const TuningClass& AverageTuning() {
  static const auto* const tuning = new TuningClass{
      "resize", "area, 8 bits", Addresses(QuickAverageVariants()), [] {
        const auto to_width = [](int width) {
          return absl::StrCat("resize { filter: RESIZE_FILTER_AREA max_width: ", width, " }");
        };
        // The last two are for the general kernels, which have no variants to choose from.
        return OpSamples{{Sample({701, 277, PixelFormat::kRgb}, to_width(233)),
                          Sample({301, 45}, "pixelate { cell: 7 }"),
                          Sample({87, 45, PixelFormat::kRgba, 2}, to_width(5)),
                          Sample({301, 277, PixelFormat::kGrayAlpha}, to_width(1))},
                         std::vector(64, Sample(kFullHd, to_width(640)))};
      }};
  return *tuning;
}

}  // namespace gridfill
