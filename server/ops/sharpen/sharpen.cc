// An unsharp mask: a Gaussian blur, and then one pass over its result.
#include "kernels/sharpen/sharpen.h"

#include <utility>

#include "server/ops/blur/window.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

constexpr int kDefaultPercent = 100;
constexpr double kCpuNsPerByte = 0.7;
constexpr double kGpuNsPerByte = 0.001;

const TuningClass& Tuning() {
  static const auto* const tuning =
      new TuningClass{"sharpen", "any", Addresses(SharpenVariants()), [] {
                        constexpr char kStep[] = "sharpen { sigma: 1 percent: 150 threshold: 3 }";
                        return OpSamples{{Sample({67, 35, PixelFormat::kRgba}, kStep),
                                          Sample({3, 2, PixelFormat::kGrayAlpha, 2}, kStep)},
                                         std::vector(4, Sample(kFullHd, kStep))};
                      }};
  return *tuning;
}

class SharpenFilter : public ImageFilter {
 public:
  SharpenFilter(std::unique_ptr<ImageFilter> blur, const SharpenParams& params,
                const OpContext& context)
      : blur_(std::move(blur)),
        params_(params),
        pixel_bytes_(context.input.pixel_bytes()),
        variant_(context.on_gpu() ? &context.variants->Choose(Tuning()) : nullptr),
        chunk_ns_(kSharpenChunkBytes * (context.on_gpu() ? kGpuNsPerByte : kCpuNsPerByte)) {}

  Extent halo_pixels() const override { return blur_->halo_pixels(); }

  Needs NeedsFor(std::span<const Rect> parts) const override {
    Needs needs = blur_->NeedsFor(parts);
    for (const Rect& part : parts)
      needs.cost_ns += static_cast<int64_t>(Chunks(part).area() * chunk_ns_);
    return needs;
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Bands bands = blur_->CpuWork(Unmasked(images), parts);
    for (const Rect& part : parts) {
      AddRowBands(bands, Chunks(part), Chunks(part).width * chunk_ns_,
                  [p = ParamsFor(images)](Rect band) {
                    for (int y = band.y; y < band.bottom(); ++y) {
                      for (int x = band.x; x < band.right(); ++x) {
                        p.output.sample_bytes == 1 ? SharpenChunk<uint8_t>(p, x, y)
                                                   : SharpenChunk<uint16_t>(p, x, y);
                      }
                    }
                  });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Rounds rounds = blur_->GpuWork(Unmasked(images), parts);
    Round& last = rounds.emplace_back();
    for (const Rect& part : parts)
      AddBands(*variant_, ParamsFor(images), Chunks(part), chunk_ns_, last);
    return rounds;
  }

 private:
  static OpImages Unmasked(OpImages images) {
    images.others.clear();
    return images;
  }

  Rect Chunks(Rect part) const {
    return Coarsened({part.x * pixel_bytes_, part.y, part.width * pixel_bytes_, part.height},
                     {kSharpenChunkBytes, 1});
  }

  SharpenParams ParamsFor(const OpImages& images) const {
    SharpenParams params = params_;
    params.input = images.input.data;
    params.output = images.output;
    return params;
  }

  const std::unique_ptr<ImageFilter> blur_;
  const SharpenParams params_;
  const int pixel_bytes_;
  const Variant* const variant_;
  const double chunk_ns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeSharpen(const v1::Sharpen& sharpen,
                                                         const OpContext& context) {
  if (!(sharpen.sigma() > 0 && sharpen.sigma() <= kMaxSigma)) {
    return Invalid("sharpen.sigma is ", sharpen.sigma(),
                   ", but must be above 0, up to the limit of ", kMaxSigma);
  }
  RETURN_IF_ERROR(CheckRange(sharpen.percent(), 0, kMaxSharpenPercent, "sharpen.percent"));
  RETURN_IF_ERROR(CheckRange(sharpen.threshold(), 0, UINT16_MAX, "sharpen.threshold"));
  // Neither alpha nor a mask weighs its blur.
  OpContext plain = context;
  plain.weighted_alpha = plain.masked = false;
  v1::Gaussian gaussian;
  gaussian.set_sigma(sharpen.sigma());
  ASSIGN_OR_RETURN(std::unique_ptr<ImageFilter> blur, MakeGaussian(gaussian, plain));
  const SharpenParams params = {
      .percent = sharpen.percent() == 0 ? kDefaultPercent : static_cast<int>(sharpen.percent()),
      .threshold = static_cast<int>(sharpen.threshold()),
      .keeps_alpha = context.weighted_alpha};
  return std::make_unique<SharpenFilter>(std::move(blur), params, context);
}

TuningClasses SharpenTuning() { return {&Tuning()}; }

}  // namespace gridfill
