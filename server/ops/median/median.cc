// Each channel's median of a square window.
#include "kernels/median/median.h"

#include "absl/strings/str_cat.h"
#include "server/ops/median/on_cpu.h"
#include "server/ops/registry.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

constexpr int kMaxSize = 255;
constexpr int kHistogramSampleSize = kMaxNetworkSize + 2;

OpSamples SamplesOf(int size) {
  const auto step = [&](const char* border) {
    return absl::StrCat("median { size: ", size, " } border: BORDER_", border);
  };
  return {{Sample({67, 70, PixelFormat::kRgb}, step("REPLICATE")),
           Sample({3, 2, PixelFormat::kGrayAlpha, 2}, step("WRAP")),
           Sample({35, 9, PixelFormat::kRgba}, step("CONSTANT"))},
          std::vector(size <= 5 ? 8 : 2, Sample(kFullHd, step("REPLICATE")))};
}

const TuningClass& TuningFor(int size) {
  static const auto* const classes = [] {
    auto* all = new std::vector<TuningClass>;
    for (int of = 3; of <= kHistogramSampleSize; of += 2) {
      const bool network = of <= kMaxNetworkSize;
      all->push_back({"median", network ? absl::StrCat("window of ", of) : "wider window",
                      Addresses(network ? MedianNetworkVariants(of) : MedianHistogramVariants()),
                      [of] { return SamplesOf(of); }});
    }
    return all;
  }();
  return (*classes)[std::min(size, kHistogramSampleSize) / 2 - 1];
}

double GpuNsPerSample(int size, int sample_bytes) {
  if (size <= kMaxNetworkSize) return 0.00013 * size * size;
  return 0.002 * size + (sample_bytes == 1 ? 0 : 0.001 * size * size);
}

class MedianFilter : public ImageFilter {
 public:
  MedianFilter(int size, const OpContext& context)
      : size_(size),
        layout_(context.input),
        border_(context.border.value_or(Border::kReplicate)),
        opaque_border_(context.weighted_alpha),
        variant_(context.on_gpu() ? &context.variants->Choose(TuningFor(size)) : nullptr),
        sample_ns_((context.on_gpu() ? GpuNsPerSample : MedianCpuNsPerSample)(
            size, layout_.sample_bytes)) {}

  Extent halo_pixels() const override {
    return border_ == Border::kWrap ? layout_.size() : Extent{size_ / 2, size_ / 2};
  }

  // A part starts with a whole window, however few rows or columns it has.
  Needs NeedsFor(std::span<const Rect> parts) const override {
    double pixels = 0;
    for (const Rect& part : parts) {
      pixels += (part.width + (variant_ == nullptr ? size_ : 0.0)) * (part.height + size_);
    }
    return {.cost_ns = static_cast<int64_t>(pixels * layout_.channels() * sample_ns_)};
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    // Bytes go to OpenCV, which filters a tile's margin too, and so needs large tiles.
    const int min_side = layout_.sample_bytes == 1 ? 2 * size_ : CeilDiv(size_, 4);
    Bands bands;
    for (const Rect& part : parts) {
      AddTileBands(
          bands, part, layout_.channels() * sample_ns_, min_side, [this, images](Rect tile) {
            MedianOnCpu({images.input, border_, opaque_border_}, size_, tile, images.output);
          });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const MedianParams params = {{images.input, border_, opaque_border_}, images.output, size_};
    Rounds rounds(1);
    for (const Rect& part : parts) {
      AddBands(*variant_, params, InSamples(part, layout_.channels()), sample_ns_, rounds[0]);
    }
    return rounds;
  }

 private:
  const int size_;
  const ImageLayout layout_;
  const Border border_;
  const bool opaque_border_;
  const Variant* const variant_;
  const double sample_ns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeMedian(const v1::Median& median,
                                                        const OpContext& context) {
  RETURN_IF_ERROR(CheckOdd(median.size(), 3, kMaxSize, "median.size"));
  return std::make_unique<MedianFilter>(median.size(), context);
}

TuningClasses MedianTuning() {
  return {&TuningFor(3), &TuningFor(5), &TuningFor(7), &TuningFor(9)};
}

}  // namespace gridfill
