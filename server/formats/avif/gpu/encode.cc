// Still AVIFs from the AV1 kernels. The host codes the symbols, and adds the container.
#include "kernels/av1/encode.h"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/av1/prices.h"
#include "kernels/av1/stream.h"
#include "kernels/av1/tile.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/formats/avif/encode.h"
#include "server/formats/avif/gpu/container.h"
#include "server/formats/gpu_codec.h"

namespace gridfill {
namespace {

constexpr int64_t kSymbolsNsPerPixel = 6;
constexpr int64_t kFileBytesPerPixel = 8;  // for noise, while the file is joined

// Without its pointers.
av1::Params ParamsFor(const ImageLayout& layout, const EncodeOptions& options) {
  return {.input = layout.ViewAt(nullptr),
          .geometry = av1::Geometry::Of(layout.size()),
          .settings = av1::ChooseSettings(options.quality, options.small),
          .blue_first = layout.blue_first()};
}

const TuningClass& CommitTuning() {
  static const auto* const tuning =
      new TuningClass{"avif", "commit", Addresses(av1::CommitVariants())};
  return *tuning;
}

class Av1Op : public GpuOp {
 public:
  Av1Op(const av1::Params& sizes, VariantChooser& variants)
      : sizes_(sizes),

        commit_(variants.Choose(CommitTuning())) {}

  ImageLayout output() const override { return AsRow(av1::OutputBytes(sizes_)); }
  Needs needs() const override {
    return {.scratch_bytes = av1::ScratchBytes(sizes_), .cost_ns = av1::CostNs(sizes_)};
  }
  int64_t table_bytes() const override { return sizeof(av1::Prices); }
  absl::Cord table() const override {
    return absl::MakeCordFromExternal(
        codec::View(&av1::PricesFor(sizes_.settings), sizeof(av1::Prices)), [] {});
  }
  Rounds GpuWork(const OpImages& images) override {
    av1::Params params = sizes_;
    params.input = images.input;
    params.prices = reinterpret_cast<const av1::Prices*>(images.table);
    params.scratch = images.scratch;
    params.output = images.output.data;
    return av1::EncodeRounds(params, commit_, images.report);
  }
  bool reports_length() const override { return true; }
  std::string_view Failure(uint64_t report) const override { return report == 0 ? "alpha" : ""; }

 private:
  const av1::Params sizes_;
  const Variant& commit_;
};

absl::StatusOr<absl::Cord> Finish(const ImageLayout& layout, std::span<absl::Cord> outputs,
                                  EncodeOptions options, ShouldStop should_stop) {
  av1::Params params = ParamsFor(layout, options);
  params.output = const_cast<uint8_t*>(codec::Unsigned(outputs[0].Flatten()));
  const Extent count = params.geometry.tiles();
  std::vector<std::string> tiles;
  for (int i = 0; i < count.width * count.height; ++i) {
    if (should_stop()) return codec::Stopped();
    tiles.push_back(av1::WriteTile(params, {i % count.width, i / count.width}));
  }
  options.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  const Cicp colors = codec::AvifColors(options);
  return WrapAvif(layout, av1::WriteStream(params, {colors.primaries, colors.transfer}, tiles),
                  options);
}

Encoding PlanAvifEncoding(const EncoderContext& context) {
  const ImageLayout layout = context.graph.layout(context.image);
  const EncodeOptions& options = context.options;
  if (options.animation.frames() > 1) return {.refusal = "animation"};
  if (layout.sample_bytes > 1) return {.refusal = "depth"};
  if (layout.channels() >= 3 && options.chroma_sampling != Extent{2, 2})
    return {.refusal = "sampling"};
  return {
      context.graph.AddGpuOnly(
          std::make_unique<Av1Op>(ParamsFor(layout, options), context.variants), {context.image}),
      std::bind_front(Finish, layout),
      {.host_bytes =
           kMiB + 8 * std::ssize(options.icc_profile) + kFileBytesPerPixel * layout.pixels(),
       .cost_ns = 20'000 + kSymbolsNsPerPixel * layout.pixels()},
      true};
}

// Runs the kernels' code on the host.
absl::StatusOr<absl::Cord> EncodeByModel(const ImageLayout& layout, const uint8_t* pixels,
                                         const EncodeOptions& options, ShouldStop should_stop) {
  av1::Params params = ParamsFor(layout, options);
  HostBuffer scratch(av1::ScratchBytes(params)), output(av1::OutputBytes(params));
  params.input.data = const_cast<uint8_t*>(pixels);
  params.input.pitch_bytes = static_cast<int>(layout.row_bytes());
  params.prices = &av1::PricesFor(params.settings);
  params.scratch = scratch.data();
  params.output = output.data();
  if (av1::EncodeOnHost(params) == 0) return absl::OutOfRangeError("alpha");
  absl::Cord blocks = std::move(output).ToCord();
  return Finish(layout, {&blocks, 1}, options, should_stop);
}

}  // namespace

GpuCodec AvifOnGpu() {
  const auto sample = [](const ImageLayout& layout, int quality) {
    return CodecSample{layout, {FileFormat::kAvif, quality}};
  };
  return {.plan_encoding = PlanAvifEncoding,
          .tuning = {&CommitTuning()},
          .samples = {sample({139, 75, PixelFormat::kRgb}, 85), sample({3, 41}, 30),
                      sample({512, 256, PixelFormat::kRgb}, 60)},
          .reference = EncodeByModel};
}

}  // namespace gridfill
