#include "server/ops/crop/crop.h"

#include <cmath>
#include <cstring>

#include "kernels/crop/crop.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

constexpr int kCpuBytesPerNs = 4;
constexpr int kGpuBytesPerNs = 1000;

const TuningClass& Tuning() {
  static const auto* const tuning = new TuningClass{
      "crop", "any", Addresses(CropVariants()), [] {
        return OpSamples{
            {Sample({77, 45, PixelFormat::kRgb}, "crop { x: 3 y: 4 width: 74 height: 40 }"),
             Sample({9, 70, PixelFormat::kGrayAlpha, 2}, "crop { x: 1 width: 1 height: 70 }")},
            std::vector(16, Sample(kFullHd, "crop { x: 101 y: 40 width: 1600 height: 1000 }"))};
      }};
  return *tuning;
}

class CropOp : public Op {
 public:
  CropOp(Rect rect, const OpContext& context)
      : corner_{rect.x, rect.y},
        output_(context.input.WithSize({rect.width, rect.height})),
        variant_(context.on_gpu() ? &context.variants->Choose(Tuning()) : nullptr) {}

  Motion motion() const override { return kMoves; }
  ImageLayout output() const override { return output_; }
  Needs needs() const override {
    return {.cost_ns =
                output_.size_bytes() / (variant_ == nullptr ? kCpuBytesPerNs : kGpuBytesPerNs)};
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    AddRowBands(bands, images.output.whole(), output_.row_bytes() / kCpuBytesPerNs,
                [this, images](Rect band) {
                  for (int y = band.y; y < band.bottom(); ++y) {
                    std::memcpy(images.output.Row(y),
                                images.input.Row(corner_.y + y) + corner_.x * output_.pixel_bytes(),
                                output_.row_bytes());
                  }
                });
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    AddBands(*variant_, CropParams{images.input, images.output, corner_},
             {0, 0, images.output.pitch_bytes / 16, output_.height}, 16.0 / kGpuBytesPerNs,
             rounds[0]);
    return rounds;
  }

 private:
  const Point corner_;
  const ImageLayout output_;
  const Variant* const variant_;
};

}  // namespace

std::unique_ptr<Op> CropTo(Rect rect, const OpContext& context) {
  return std::make_unique<CropOp>(rect, context);
}

absl::StatusOr<std::unique_ptr<Op>> MakeCrop(const v1::Crop& crop, const OpContext& context) {
  const Extent size = context.input.size();
  if (crop.width() == 0 || crop.height() == 0) return Invalid("crop has no area");
  if (crop.centered() && (crop.x() != 0 || crop.y() != 0))
    return Invalid("crop.centered cannot go with x or y");
  const auto start = [&](int64_t given, int64_t spare) -> int64_t {
    return crop.centered() ? std::llrint(static_cast<double>(spare) / 2) : given;
  };
  const int64_t x = start(crop.x(), int64_t{size.width} - crop.width());
  const int64_t y = start(crop.y(), int64_t{size.height} - crop.height());
  if (x < 0 || y < 0 || x + crop.width() > size.width || y + crop.height() > size.height) {
    return Invalid("crop of ", crop.width(), "x", crop.height(), " at ", x, ",", y,
                   " is not wholly inside the image of ", ShapeName(size));
  }
  const Rect kept = {static_cast<int>(x), static_cast<int>(y), static_cast<int>(crop.width()),
                     static_cast<int>(crop.height())};
  return kept.area() == context.input.pixels() ? nullptr : CropTo(kept, context);
}

TuningClasses CropTuning() { return {&Tuning()}; }

}  // namespace gridfill
