// Gives each square cell its mean: first an image of the means, and then each spread over its cell.
#include <algorithm>
#include <cmath>

#include "kernels/pixelate/spread.h"
#include "server/ops/average/average.h"
#include "server/ops/regions/hull.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

constexpr double kCpuNsPerPixel = 4;
constexpr double kGpuNsPerPixel = 0.008;
constexpr int kHullPixels = 32;

const TuningClass& Tuning() {
  static const auto* const tuning = new TuningClass{
      "pixelate", "any", Addresses(SpreadVariants()), [] {
        return OpSamples{{Sample({131, 67, PixelFormat::kRgb}, "pixelate { cell: 9 }"),
                          Sample({40, 50, PixelFormat::kRgba, 2}, "pixelate { cells: 3 }")},
                         std::vector(8, Sample(kFullHd, "pixelate { cell: 16 }"))};
      }};
  return *tuning;
}

// The cells of a box from `from` up to `to`, as far as they lie in an image of that `length`.
AreaAxis CellsOf(int64_t from, int64_t to, int64_t cell, int length) {
  // A box just outside the image, of which only the feather reaches in, gets the nearest pixels.
  const int64_t begin = std::clamp<int64_t>(from, 0, length - 1);
  const int64_t end = std::clamp<int64_t>(to, begin + 1, length);
  const int64_t first_cut =
      std::min(from + (std::max<int64_t>(begin - from, 0) / cell + 1) * cell, begin + cell);
  // A cell longer than any image is cut in the same place as one that is just as long.
  const int step = static_cast<int>(std::min<int64_t>(cell, kMaxImageSide));
  return AreaAxis::Cells(static_cast<int>(std::min(first_cut, begin + step) - step), step,
                         static_cast<int>(begin), static_cast<int>(end));
}

int CountCells(const AreaAxis& axis) {
  return CeilDiv(axis.end - static_cast<int>(axis.start), axis.step);
}

class PixelateFilter : public ImageFilter {
 public:
  PixelateFilter(AreaAxis x, AreaAxis y, bool follows_region, const OpContext& context)
      : anchor_{static_cast<int>(x.start), static_cast<int>(y.start)},
        cell_(x.step),
        follows_region_(follows_region),
        means_(context.input.WithSize({CountCells(x), CountCells(y)})),
        averager_(x, y, means_.size(), context),
        variant_(context.on_gpu() ? &context.variants->Choose(Tuning()) : nullptr),
        pixel_ns_(context.on_gpu() ? kGpuNsPerPixel : kCpuNsPerPixel) {}

  // The cells of a region lie within its own box.
  Extent halo_pixels() const override { return follows_region_ ? Extent{} : Extent{cell_, cell_}; }
  bool follows_region() const override { return follows_region_; }

  Needs NeedsFor(std::span<const Rect> parts) const override {
    Needs needs = {.scratch_bytes = means_.padded_bytes(),
                   .cost_ns = static_cast<int64_t>(Area(parts) * pixel_ns_)};
    return needs += averager_.NeedsFor(CellsUnder(parts));
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Bands bands = averager_.CpuWork(ToMeans(images), CellsUnder(parts));
    for (const Rect& part : parts) {
      AddRowBands(bands, part, part.width * pixel_ns_, [params = Params(images)](Rect band) {
        WithPixelType(params.output, [&](auto type) {
          for (int y = band.y; y < band.bottom(); ++y) {
            for (int x = band.x; x < band.right(); ++x) SpreadPixel<decltype(type)>(params, x, y);
          }
        });
      });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Rounds rounds = averager_.GpuWork(ToMeans(images), CellsUnder(parts));
    rounds.emplace_back();
    for (const Rect& part : parts)
      AddBands(*variant_, Params(images), part, pixel_ns_, rounds.back());
    return rounds;
  }

 private:
  // The means lie at the start of the scratch memory.
  OpImages ToMeans(const OpImages& images) const {
    return {.input = images.input,
            .output = means_.ViewAt(images.scratch),
            .scratch = images.scratch + means_.padded_bytes()};
  }
  SpreadParams Params(const OpImages& images) const {
    return {means_.ViewAt(images.scratch), images.output, anchor_, cell_};
  }

  std::vector<Rect> CellsUnder(std::span<const Rect> parts) const {
    std::vector<Rect> cells;
    for (const Rect& part : parts) {
      const int x = CellAt(part.x, anchor_.x, cell_, means_.width);
      const int y = CellAt(part.y, anchor_.y, cell_, means_.height);
      cells.push_back({x, y, CellAt(part.right() - 1, anchor_.x, cell_, means_.width) + 1 - x,
                       CellAt(part.bottom() - 1, anchor_.y, cell_, means_.height) + 1 - y});
    }
    return cells.size() == 1 ? cells : Hull(cells, means_.size(), CeilDiv(kHullPixels, cell_));
  }

  const Point anchor_;
  const int cell_;
  const bool follows_region_;
  const ImageLayout means_;
  const Averager averager_;
  const Variant* const variant_;
  const double pixel_ns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakePixelate(const v1::Pixelate& pixelate,
                                                          const OpContext& context) {
  const Extent size = context.input.size();
  const bool relative = pixelate.cells() != 0;
  if (relative && pixelate.cell() != 0)
    return Invalid("pixelate takes cell or cells, but not both");
  RETURN_IF_ERROR(relative ? CheckRange(pixelate.cells(), 1, kMaxImageSide, "pixelate.cells")
                           : CheckRange(pixelate.cell(), 1, kMaxImageSide, "pixelate.cell"));
  const RegionBox box = relative ? context.region : RegionBox{0, 0, size.width, size.height};
  const int64_t cell =
      relative ? std::max<int64_t>(std::ceil(box.side / pixelate.cells()), 1) : pixelate.cell();
  return std::make_unique<PixelateFilter>(CellsOf(box.left, box.right, cell, size.width),
                                          CellsOf(box.top, box.bottom, cell, size.height), relative,
                                          context);
}

TuningClasses PixelateTuning() { return {&AverageTuning(), &Tuning()}; }

}  // namespace gridfill
