// Lossy WebP from the VP8 kernels. The host adds the container, and codes any alpha.
#include "kernels/vp8/encode.h"

#include <cstring>
#include <string>
#include <utility>

#include "server/codec/byte_order.h"
#include "server/formats/gpu_codec.h"
#include "server/formats/webp/container.h"
#include "server/formats/webp/encode.h"
#include "server/formats/webp/gpu/decode.h"

namespace gridfill {
namespace {

// Without its pointers.
vp8::Params ParamsFor(const ImageLayout& layout, const EncodeOptions& options) {
  return {.input = layout.ViewAt(nullptr),
          .settings = vp8::ChooseSettings(layout.size(), options.quality, options.small),
          .blue_first = layout.blue_first(),
          .animated = options.animation.frames() > 1};
}

class Vp8Op : public GpuOp {
 public:
  Vp8Op(const vp8::Params& sizes, const Variant& modes) : sizes_(sizes), modes_(modes) {}

  ImageLayout output() const override { return AsRow(vp8::OutputBytes(sizes_)); }
  Needs needs() const override {
    return {.scratch_bytes = vp8::ScratchBytes(sizes_), .cost_ns = vp8::CostNs(sizes_)};
  }
  Rounds GpuWork(const OpImages& images) override {
    vp8::Params params = sizes_;
    params.input = images.input;
    params.previous = images.second().data;
    params.scratch = images.scratch;
    params.output = images.output.data;
    return vp8::EncodeRounds(params, modes_, images.report);
  }
  bool reads_previous_frame() const override { return true; }
  bool reports_length() const override { return true; }
  std::string_view Failure(uint64_t report) const override { return report == 0 ? "overflow" : ""; }

 private:
  const vp8::Params sizes_;
  const Variant& modes_;
};

absl::StatusOr<absl::Cord> Finish(const ImageLayout& layout, std::span<absl::Cord> outputs,
                                  const EncodeOptions& options, ShouldStop should_stop) {
  std::vector<codec::WebpFrame> frames;
  for (absl::Cord& output : outputs) {
    const std::string_view bytes = output.Flatten();
    vp8::OutputHeader header;
    std::memcpy(&header, bytes.data(), sizeof header);
    absl::Cord alpha;
    if (header.alpha_bytes > 0) {
      ASSIGN_OR_RETURN(
          alpha, codec::EncodeWebpAlpha({header.rect.width, header.rect.height},
                                        codec::Unsigned(bytes) + sizeof header + header.frame_bytes,
                                        should_stop));
    }
    frames.push_back({header.rect, alpha, output.Subcord(sizeof header, header.frame_bytes),
                      !alpha.empty(), header.blends != 0});
  }
  return codec::JoinWebp(layout, frames, options);
}

const TuningClass& ModesTuning() {
  static const auto* const tuning =
      new TuningClass{"webp", "choose modes", Addresses(vp8::ModesVariants())};
  return *tuning;
}

Encoding PlanWebpEncoding(const EncoderContext& context) {
  // The encoder numbers its decisions in 31 bits.
  constexpr int64_t kMostPixels = 200'000'000;
  const ImageLayout layout = context.graph.layout(context.image);
  const EncodeOptions& options = context.options;
  if (options.lossless || options.palette_file) return {};
  if (layout.pixels() > kMostPixels) return {.refusal = "size"};
  const int frames = options.animation.frames();
  Needs needs = {.host_bytes = 4 * std::ssize(options.icc_profile) + 1024 * frames,
                 .cost_ns = 2000 * frames +
                            (layout.channels() < 3 && !options.icc_profile.empty() ? 200'000 : 0)};
  if (layout.has_alpha() || frames > 1) needs += codec::WebpAlphaNeeds(layout.size(), frames);
  auto op =
      std::make_unique<Vp8Op>(ParamsFor(layout, options), context.variants.Choose(ModesTuning()));
  return {context.graph.AddGpuOnly(std::move(op), {context.image}), std::bind_front(Finish, layout),
          needs, true};
}

// Runs the kernels' code on the host.
absl::StatusOr<absl::Cord> EncodeByModel(const ImageLayout& layout, const uint8_t* pixels,
                                         const EncodeOptions& options, ShouldStop should_stop) {
  vp8::Params params = ParamsFor(layout, options);
  params.input.pitch_bytes = static_cast<int>(layout.row_bytes());
  HostBuffer scratch(vp8::ScratchBytes(params));
  params.scratch = scratch.data();
  std::vector<absl::Cord> outputs;
  for (int i = 0; i < options.animation.frames(); ++i) {
    HostBuffer output(vp8::OutputBytes(params));
    params.output = output.data();
    params.previous =
        std::exchange(params.input.data, const_cast<uint8_t*>(pixels) + i * layout.size_bytes());
    const uint64_t size_bytes = vp8::EncodeOnHost(params);
    if (size_bytes == 0) return absl::OutOfRangeError("overflow");
    outputs.push_back(std::move(output).ToCord().Subcord(0, size_bytes));
  }
  return Finish(layout, outputs, options, should_stop);
}

}  // namespace

GpuCodec WebpOnGpu() {
  const auto sample = [](const ImageLayout& layout, int quality) {
    return CodecSample{layout, {FileFormat::kWebp, quality}};
  };
  return {.plan_decoding = PlanWebpDecoding,
          .plan_encoding = PlanWebpEncoding,
          .tuning = {&ModesTuning()},
          .samples = {sample({211, 150, PixelFormat::kRgb}, 90),
                      sample({3, 41, PixelFormat::kBgra}, 30), sample({70, 9}, 100),
                      sample(kFullHd, 80)},
          .reference = EncodeByModel};
}

}  // namespace gridfill
