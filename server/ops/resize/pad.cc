#include "server/ops/resize/pad.h"

#include <algorithm>
#include <cstring>

#include "kernels/pad/pad.h"

namespace gridfill {
namespace {

constexpr int kCpuBytesPerNs = 2;
constexpr int kGpuBytesPerNs = 1000;

void PadRow(const PadParams& p, int y) {
  uint8_t* row = p.output.Row(y);
  const size_t row_bytes = p.output.row_bytes();
  for (size_t at = 0; at < row_bytes; at += sizeof p.pattern)
    std::memcpy(row + at, p.pattern, std::min(sizeof p.pattern, row_bytes - at));
  if (y < p.corner.y || y >= p.corner.y + p.input.height) return;
  std::memcpy(row + p.corner.x * p.output.pixel_bytes(), p.input.Row(y - p.corner.y),
              p.input.row_bytes());
}

class PadOp : public Op {
 public:
  PadOp(const Color& color, Extent canvas, Point corner, const OpContext& context)
      : color_(color),
        corner_(corner),
        output_(context.input.WithSize(canvas)),
        variant_(context.on_gpu() ? &context.variants->Choose(PadTuning()) : nullptr) {}

  ImageLayout output() const override { return output_; }
  bool keeps_opaque() const override { return color_.value().alpha == WidePixel::kFull; }
  Needs needs() const override {
    return color_.needs() += {.cost_ns = output_.size_bytes() /
                                         (variant_ == nullptr ? kCpuBytesPerNs : kGpuBytesPerNs)};
  }
  Bands Preparation() override { return color_.Preparation(); }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    AddRowBands(bands, images.output.whole(), output_.row_bytes() / kCpuBytesPerNs,
                [params = ParamsFor(images)](Rect band) {
                  for (int y = band.y; y < band.bottom(); ++y) PadRow(params, y);
                });
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    AddBands(*variant_, ParamsFor(images), {0, 0, images.output.pitch_bytes / 16, output_.height},
             16.0 / kGpuBytesPerNs, rounds[0]);
    return rounds;
  }

 private:
  PadParams ParamsFor(const OpImages& images) const {
    PadParams params = {.input = images.input, .output = images.output, .corner = corner_};
    alignas(uint64_t) uint8_t pattern[sizeof params.pattern];
    for (int x = 0; x < std::ssize(pattern) / output_.pixel_bytes(); ++x)
      color_.value().Store(images.output, output_.blue_first(), pattern, x);
    std::memcpy(params.pattern, pattern, sizeof pattern);
    return params;
  }

  Color color_;
  const Point corner_;
  const ImageLayout output_;
  const Variant* const variant_;
};

}  // namespace

std::unique_ptr<Op> Pad(const Color& color, Extent canvas, Point corner, const OpContext& context) {
  return std::make_unique<PadOp>(color, canvas, corner, context);
}

const TuningClass& PadTuning() {
  static const auto* const tuning = new TuningClass{
      "resize", "pad", Addresses(PadVariants()), [] {
        const auto sample = [](const ImageLayout& layout, int side) {
          return Sample(layout, absl::StrCat("resize { fit: FIT_CONTAIN background { red: 9 } ",
                                             "max_width: ", side, " max_height: ", side, " }"));
        };
        return OpSamples{
            {sample({67, 35, PixelFormat::kBgr}, 78), sample({1, 9, PixelFormat::kRgb, 2}, 9)},
            std::vector(8, sample(kFullHd, 1920))};
      }};
  return *tuning;
}

}  // namespace gridfill
