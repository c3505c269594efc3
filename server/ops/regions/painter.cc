#include "server/ops/regions/painter.h"

namespace gridfill {
namespace {

constexpr double kCpuNsPerPixel = 4;
constexpr double kGpuNsPerPixel = 0.01;

}  // namespace

Painter::Painter(const OpContext& context)
    : variant_(context.on_gpu() ? &context.variants->Choose(PaintTuning()) : nullptr),
      pixel_ns_(context.on_gpu() ? kGpuNsPerPixel : kCpuNsPerPixel) {}

int64_t Painter::CostNs(Rect area) const { return static_cast<int64_t>(area.area() * pixel_ns_); }

void Painter::AddCpuWork(const PaintParams& params, Rect area, Bands& bands) const {
  AddRowBands(bands, area, area.width * pixel_ns_, [params](Rect band) {
    WithPixelType(params.output, [&](auto type) {
      for (int y = band.y; y < band.bottom(); ++y) {
        for (int x = band.x; x < band.right(); ++x) PaintPixel<decltype(type)>(params, x, y);
      }
    });
  });
}

void Painter::AddGpuWork(const PaintParams& params, Rect area, Round& round) const {
  AddBands(*variant_, params, area, pixel_ns_, round);
}

const TuningClass& PaintTuning() {
  static const auto* const tuning = new TuningClass{
      "paint", "regions and masks", Addresses(PaintVariants()), [] {
        const auto masked = [](const ImageLayout& layout) {
          return Sample(layout, "fill { red: 200 }", /*masked=*/true);
        };
        return OpSamples{
            {masked({67, 35, PixelFormat::kRgb}), masked({3, 20, PixelFormat::kGrayAlpha, 2})},
            std::vector(8, masked(kFullHd))};
      }};
  return *tuning;
}

}  // namespace gridfill
