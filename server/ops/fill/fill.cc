// Covers the image with one opaque colour.
#include "kernels/fill/fill.h"

#include <algorithm>
#include <array>
#include <utility>

#include "server/ops/mat.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

constexpr double kCpuNsPerPixel = 1;
constexpr double kGpuNsPerPixel = 0.005;

const TuningClass& Tuning() {
  static const auto* const tuning =
      new TuningClass{"fill", "any", Addresses(FillVariants()), [] {
                        constexpr char kStep[] = "fill { red: 9 green: 200 blue: 30 }";
                        return OpSamples{{Sample({67, 35, PixelFormat::kBgr}, kStep),
                                          Sample({3, 2, PixelFormat::kGrayAlpha, 2}, kStep)},
                                         std::vector(8, Sample(kFullHd, kStep))};
                      }};
  return *tuning;
}

// One pixel of `layout`.
std::array<uint32_t, 4> SamplesOf(const v1::Fill& fill, const ImageLayout& layout) {
  const uint32_t luma = (299 * fill.red() + 587 * fill.green() + 114 * fill.blue() + 500) / 1000;
  std::array<uint32_t, 4> samples = {fill.red(), fill.green(), fill.blue(), 255};
  if (layout.blue_first()) std::swap(samples[0], samples[2]);
  if (layout.channels() <= 2) samples = {luma, 255};
  for (uint32_t& sample : samples) sample *= layout.sample_bytes == 1 ? 1 : 257;
  return samples;
}

class FillFilter : public ImageFilter {
 public:
  FillFilter(const v1::Fill& fill, const OpContext& context)
      : samples_(SamplesOf(fill, context.input)),
        variant_(context.on_gpu() ? &context.variants->Choose(Tuning()) : nullptr),
        pixel_ns_(context.on_gpu() ? kGpuNsPerPixel : kCpuNsPerPixel) {}

  Extent halo_pixels() const override { return {}; }
  Needs NeedsFor(std::span<const Rect> parts) const override {
    return {.cost_ns = static_cast<int64_t>(Area(parts) * pixel_ns_)};
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const cv::Scalar colour(samples_[0], samples_[1], samples_[2], samples_[3]);
    Bands bands;
    for (const Rect& part : parts) {
      AddRowBands(bands, part, part.width * pixel_ns_,
                  [=](Rect band) { AsMat(images.output, band).setTo(colour); });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    FillParams params = {.output = images.output};
    std::ranges::copy(samples_, params.samples);
    Rounds rounds(1);
    for (const Rect& part : parts) AddBands(*variant_, params, part, pixel_ns_, rounds[0]);
    return rounds;
  }

 private:
  const std::array<uint32_t, 4> samples_;
  const Variant* const variant_;
  const double pixel_ns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeFill(const v1::Fill& fill,
                                                      const OpContext& context) {
  RETURN_IF_ERROR(CheckRange(fill.red(), 0, 255, "fill.red"));
  RETURN_IF_ERROR(CheckRange(fill.green(), 0, 255, "fill.green"));
  RETURN_IF_ERROR(CheckRange(fill.blue(), 0, 255, "fill.blue"));
  return std::make_unique<FillFilter>(fill, context);
}

TuningClasses FillTuning() { return {&Tuning()}; }

}  // namespace gridfill
