// Smooths within areas of one colour, and keeps their edges.
#include "kernels/bilateral/bilateral.h"

#include <cmath>
#include <cstring>
#include <vector>

#include "server/ops/registry.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

constexpr double kCpuNsPerTap = 4;
constexpr double kGpuNsPerTap = 0.0007;
// Beyond this many sigmas a weight changes no result. Such weights are 0, as the product of two of
// them would be too small for a float to hold exactly.
constexpr double kReachSigmas = 8;

const TuningClass& TuningFor(int sample_bytes) {
  static const auto* const classes = [] {
    auto* all = new std::vector<TuningClass>;
    for (const int bytes : {1, 2}) {
      all->push_back(
          {"bilateral", bytes == 1 ? "8 bits" : "16 bits", Addresses(BilateralVariants(bytes)),
           [bytes] {
             const std::string step = absl::StrCat(
                 "bilateral { size: 7 sigma_space: 3 sigma_color: ", bytes == 1 ? 90 : 23000, " }");
             return OpSamples{{Sample({67, 35, PixelFormat::kRgba, bytes}, step),
                               Sample({3, 2, PixelFormat::kGrayAlpha, bytes},
                                      step + " alpha: ALPHA_MODE_INDEPENDENT")},
                              {Sample({1920, 1080, PixelFormat::kRgb, bytes}, step)}};
           }});
    }
    return all;
  }();
  return (*classes)[sample_bytes - 1];
}

float Bell(double distance, double sigma) {
  const double sigmas = distance / sigma;
  return sigmas > kReachSigmas ? 0 : static_cast<float>(std::exp(-0.5 * sigmas * sigmas));
}

struct Weights {
  Weights(const v1::Bilateral& bilateral, int sample_bytes) {
    // The table's last entry stands for every larger difference.
    const double reach =
        std::min(kReachSigmas * bilateral.sigma_color() + 1, 3.0 * ((1 << 8 * sample_bytes) - 1));
    while (reach > (kColorWeights - 2) << difference_shift) ++difference_shift;
    const int step = 1 << difference_shift;
    for (int i = 0; i < kColorWeights; ++i)
      colors.push_back(Bell(i * step + (step - 1) / 2.0, bilateral.sigma_color()));
    const int radius = static_cast<int>(bilateral.size() / 2);
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x) {
        if (x * x + y * y > radius * radius) continue;
        taps.push_back({static_cast<int16_t>(x), static_cast<int16_t>(y),
                        Bell(std::hypot(x, y), bilateral.sigma_space())});
      }
    }
  }

  std::vector<uint32_t> AsWords() const {
    std::vector<uint32_t> words(colors.size() + 2 * taps.size());
    std::memcpy(words.data(), colors.data(), 4 * colors.size());
    std::memcpy(words.data() + colors.size(), taps.data(), 8 * taps.size());
    return words;
  }

  int difference_shift = 0;
  std::vector<float> colors;
  std::vector<BilateralTap> taps;
};

template <typename Sample>
void BilateralTile(const BilateralParams& p, const Weights& weights, Rect tile) {
  using Sums = BilateralSums<Sample>;
  using Colors = typename Sums::Colors;
  const cv::Mat padded = CopyWithMargin(p.input, tile, {p.radius, p.radius});
  const int channels = p.output.channels;
  std::vector<Colors> packed(padded.total());
  for (size_t i = 0; i < packed.size(); ++i) {
    std::memcpy(&packed[i], padded.ptr<Sample>() + i * channels + p.first_channel,
                p.channel_count * sizeof(Sample));
  }
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; ++x) {
      const Colors* own = &packed[(y + p.radius) * padded.cols + x + p.radius];
      Sums sums;
      for (const BilateralTap& tap : weights.taps) {
        const Colors colors = own[tap.y * padded.cols + tap.x];
        sums.Add(colors, weights.colors[Sums::WeightIndex(colors, *own, p.difference_shift)],
                 tap.weight);
      }
      Sample* pixel = p.output.Row<Sample>(tile.y + y) + (tile.x + x) * channels;
      for (int c = 0; c < p.channel_count; ++c) pixel[p.first_channel + c] = sums.Mean(c);
      if (p.copies_alpha)
        pixel[channels - 1] = padded.ptr<Sample>(y + p.radius, x + p.radius)[channels - 1];
    }
  }
}

class BilateralFilter : public ImageFilter {
 public:
  BilateralFilter(const v1::Bilateral& bilateral, const OpContext& context)
      : layout_(context.input),
        weights_(bilateral, layout_.sample_bytes),
        radius_(static_cast<int>(bilateral.size() / 2)),
        border_(context.border.value_or(Border::kReflect101)),
        keeps_alpha_(context.weighted_alpha),
        variant_(context.on_gpu() ? &context.variants->Choose(TuningFor(layout_.sample_bytes))
                                  : nullptr),
        pixel_ns_(std::ssize(weights_.taps) * layout_.sample_bytes *
                  (context.on_gpu() ? kGpuNsPerTap : kCpuNsPerTap)) {}

  Extent halo_pixels() const override {
    return border_ == Border::kWrap ? layout_.size() : Extent{radius_, radius_};
  }

  Needs NeedsFor(std::span<const Rect> parts) const override {
    return {.host_bytes = 8 * (kColorWeights + 2 * std::ssize(weights_.taps)),
            .cost_ns = static_cast<int64_t>(Area(parts) * pixel_ns_ * Passes({}).size())};
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const auto run = layout_.sample_bytes == 1 ? BilateralTile<uint8_t> : BilateralTile<uint16_t>;
    Bands bands;
    for (const BilateralParams& pass : Passes(images)) {
      for (const Rect& part : parts) {
        AddTileBands(bands, part, pixel_ns_, 2 * radius_,
                     [this, run, pass](Rect tile) { run(pass, weights_, tile); });
      }
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const auto constants = std::make_shared<const std::vector<uint32_t>>(weights_.AsWords());
    Rounds rounds(1);
    for (const BilateralParams& pass : Passes(images)) {
      for (const Rect& part : parts)
        AddBands(*variant_, pass, part, pixel_ns_, rounds[0], constants);
    }
    return rounds;
  }

 private:
  // The colours, and then alpha as a grey image if it is filtered too.
  std::vector<BilateralParams> Passes(const OpImages& images) const {
    const int colors = layout_.channels() >= 3 ? 3 : 1;
    std::vector<BilateralParams> passes = {{.input = {images.input, border_},
                                            .output = images.output,
                                            .channel_count = colors,
                                            .copies_alpha = keeps_alpha_,
                                            .radius = radius_,
                                            .tap_count = static_cast<int>(weights_.taps.size()),
                                            .difference_shift = weights_.difference_shift}};
    if (!layout_.has_alpha() || keeps_alpha_) return passes;
    passes.push_back(passes[0]);
    passes[1].first_channel = colors;
    passes[1].channel_count = 1;
    return passes;
  }

  const ImageLayout layout_;
  const Weights weights_;
  const int radius_;
  const Border border_;
  const bool keeps_alpha_;
  const Variant* const variant_;
  const double pixel_ns_;
};

absl::Status CheckPositive(double sigma, std::string_view field) {
  if (sigma > 0 && std::isfinite(sigma)) return absl::OkStatus();
  return Invalid(field, " is ", sigma, ", but must be a number above 0");
}

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeBilateral(const v1::Bilateral& bilateral,
                                                           const OpContext& context) {
  RETURN_IF_ERROR(CheckOdd(bilateral.size(), 3, 2 * kMaxBilateralRadius + 1, "bilateral.size"));
  RETURN_IF_ERROR(CheckPositive(bilateral.sigma_color(), "bilateral.sigma_color"));
  RETURN_IF_ERROR(CheckPositive(bilateral.sigma_space(), "bilateral.sigma_space"));
  return std::make_unique<BilateralFilter>(bilateral, context);
}

TuningClasses BilateralTuning() { return {&TuningFor(1), &TuningFor(2)}; }

}  // namespace gridfill
