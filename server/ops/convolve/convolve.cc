// A weighted sum over a window, with weights that the caller gives.
#include "kernels/convolve/convolve.h"

#include <numeric>

#include "server/ops/registry.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

// The byte kernel's sums are of 32 bits. Its weights add at most 2^25 to this.
constexpr int64_t kMostByteBias = 1 << 30;
constexpr int64_t kMostByteDivisor = 1 << 22;

OpSamples SamplesOf(int sample_bytes) {
  constexpr char kStep[] = R"(convolve { width: 3 height: 5 divisor: 64 offset: 5
      weights: [-9, 20, 3, 99, -128, 5, 0, 1, 2, 127, -7, 8, -60, 11, 12] })";
  return {{Sample({67, 70, PixelFormat::kRgb, sample_bytes}, kStep),
           Sample({3, 2, PixelFormat::kGrayAlpha, sample_bytes}, kStep)},
          std::vector(sample_bytes == 1 ? 8 : 1,
                      Sample({1920, 1080, PixelFormat::kRgb, sample_bytes}, kStep))};
}

const TuningClass& TuningFor(bool bytes) {
  static const auto* const classes = new std::vector<TuningClass>{
      {"convolve", "16 bits, or large weights", Addresses(ConvolveAnyVariants()),
       [] { return SamplesOf(2); }},
      {"convolve", "8-bit samples and weights", Addresses(ConvolveByteVariants()),
       [] { return SamplesOf(1); }}};
  return (*classes)[bytes ? 1 : 0];
}

// `Sum` holds any sum of the weighted samples.
template <typename Sample, typename Sum>
void ConvolveTile(const ConvolveParams& p, std::span<const int32_t> weights, Rect tile) {
  const cv::Mat padded = CopyWithMargin(p.input, tile, {p.window.width / 2, p.window.height / 2});
  const int channels = p.output.channels;
  std::vector<Sum> sums(static_cast<size_t>(tile.width) * channels);
  for (int row = 0; row < tile.height; ++row) {
    std::ranges::fill(sums, 0);
    for (int i = 0; i < std::ssize(weights); ++i) {
      const Sample* samples = padded.ptr<Sample>(row + i / p.window.width, i % p.window.width);
      const Sum weight = weights[i];
      for (size_t s = 0; weight != 0 && s < sums.size(); ++s) sums[s] += weight * samples[s];
    }
    Sample* out = p.output.Row<Sample>(tile.y + row) + tile.x * channels;
    std::ranges::transform(sums, out, [&](Sum sum) { return p.Finish<Sample>(sum); });
    const Sample* in = p.input.image.Row<Sample>(tile.y + row) + tile.x * channels;
    for (size_t s = channels - 1; p.keeps_alpha && s < sums.size(); s += channels) out[s] = in[s];
  }
}

class ConvolveFilter : public ImageFilter {
 public:
  ConvolveFilter(std::vector<int32_t> weights, const ConvolveParams& params,
                 const OpContext& context)
      : weights_(std::move(weights)),
        params_(params),
        layout_(context.input),
        bytes_(layout_.sample_bytes == 1 && params.divisor <= kMostByteDivisor &&
               std::abs(params.bias) <= kMostByteBias &&
               std::ranges::all_of(weights_,
                                   [](int weight) { return weight >= -128 && weight < 128; })),
        variant_(context.on_gpu() ? &context.variants->Choose(TuningFor(bytes_)) : nullptr),
        sample_ns_((std::ssize(weights_) + 16) * (bytes_ ? 1 : 4) *
                   (context.on_gpu() ? 0.00003 : 0.25)) {}

  Extent halo_pixels() const override {
    if (params_.input.border == Border::kWrap) return layout_.size();
    return {params_.window.width / 2, params_.window.height / 2};
  }

  Needs NeedsFor(std::span<const Rect> parts) const override {
    return {.host_bytes = 12 * std::ssize(weights_),
            .cost_ns = static_cast<int64_t>(Area(parts) * layout_.channels() * sample_ns_)};
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const auto run = bytes_                      ? ConvolveTile<uint8_t, int32_t>
                     : layout_.sample_bytes == 1 ? ConvolveTile<uint8_t, int64_t>
                                                 : ConvolveTile<uint16_t, int64_t>;
    Bands bands;
    for (const Rect& part : parts) {
      AddTileBands(bands, part, layout_.channels() * sample_ns_, kMaxConvolveSide,
                   [this, run, p = ParamsFor(images)](Rect tile) { run(p, weights_, tile); });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    const auto constants = std::make_shared<const std::vector<uint32_t>>(
        bytes_ ? ConvolveByteWords(weights_, params_.window)
               : std::vector<uint32_t>(weights_.begin(), weights_.end()));
    Rounds rounds(1);
    for (const Rect& part : parts) {
      AddBands(*variant_, ParamsFor(images), InSamples(part, layout_.channels()), sample_ns_,
               rounds[0], constants);
    }
    return rounds;
  }

 private:
  ConvolveParams ParamsFor(const OpImages& images) const {
    ConvolveParams params = params_;
    params.input.image = images.input;
    params.output = images.output;
    return params;
  }

  const std::vector<int32_t> weights_;
  const ConvolveParams params_;
  const ImageLayout layout_;
  const bool bytes_;  // whether the byte kernel can serve it
  const Variant* const variant_;
  const double sample_ns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeConvolve(const v1::Convolve& convolve,
                                                          const OpContext& context) {
  RETURN_IF_ERROR(CheckOdd(convolve.width(), 1, kMaxConvolveSide, "convolve.width"));
  RETURN_IF_ERROR(CheckOdd(convolve.height(), 1, kMaxConvolveSide, "convolve.height"));
  const Extent window = {static_cast<int>(convolve.width()), static_cast<int>(convolve.height())};
  if (convolve.weights_size() != window.width * window.height) {
    return Invalid("convolve.weights has ", convolve.weights_size(), " entries, but a window of ",
                   ShapeName(window), " takes ", window.width * window.height);
  }
  std::vector<int32_t> weights(convolve.weights().begin(), convolve.weights().end());
  int64_t divisor = convolve.divisor();
  if (divisor == 0)
    divisor = std::max(std::accumulate(weights.begin(), weights.end(), int64_t{0}), int64_t{1});
  if (divisor < 0) {
    if (std::ranges::count(weights, INT32_MIN) > 0) {
      return Invalid("convolve.weights must be above ", INT32_MIN, " if the divisor is negative");
    }
    for (int32_t& weight : weights) weight = -weight;
    divisor = -divisor;
  }
  // Only the weights' own sum can be so large a divisor that this passes 2^62. Any such result is
  // clamped, so the bias can be too.
  const double offset_bound = 0x1p62 / static_cast<double>(divisor);
  const auto offset =
      static_cast<int64_t>(std::clamp<double>(convolve.offset(), -offset_bound, offset_bound));
  const ConvolveParams params = {
      .input = {.border = context.border.value_or(Border::kReflect101)},
      .window = window,
      .divisor = divisor,
      .bias = offset * divisor + divisor / 2,
      .divider = Divider(static_cast<uint32_t>(std::min(divisor, kMostByteDivisor))),
      .keeps_alpha = context.weighted_alpha};
  return std::make_unique<ConvolveFilter>(std::move(weights), params, context);
}

TuningClasses ConvolveTuning() { return {&TuningFor(true), &TuningFor(false)}; }

}  // namespace gridfill
