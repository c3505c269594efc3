#include "server/formats/png/gpu/encode.h"

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/png/deflate.h"
#include "server/codec/icc.h"
#include "server/formats/gpu_codec.h"
#include "server/formats/png/encode.h"
#include "server/formats/png/gpu/decode.h"

namespace gridfill {
namespace {

// The host is quicker at tiny pictures.
constexpr int64_t kLeastBytes = 128 << 10;

class DeflateOp : public GpuOp {
 public:
  explicit DeflateOp(const ImageLayout& input)
      : sizes_{input.ViewAt(nullptr), input.blue_first()} {}

  ImageLayout output() const override { return AsRow(int64_t{4} * sizes_.output_words()); }
  Needs needs() const override {
    return {.scratch_bytes = sizes_.scratch_bytes(), .cost_ns = DeflateCostNs(sizes_)};
  }
  Rounds GpuWork(const OpImages& images) override {
    DeflateParams params = sizes_;
    params.input = images.input;
    params.stream = images.scratch;
    params.hints = reinterpret_cast<uint16_t*>(images.scratch + params.hints_at());
    params.chunks = reinterpret_cast<DeflateChunk*>(images.scratch + params.chunks_at());
    params.output = images.output.Row<uint32_t>(0);
    return DeflateRounds(params, images.report);
  }
  bool reports_length() const override { return true; }
  std::string_view Failure(uint64_t report) const override { return report == 0 ? "overflow" : ""; }

 private:
  const DeflateParams sizes_;  // without its pointers
};

Encoding PlanPngEncoding(const EncoderContext& context) {
  const ImageLayout layout = context.graph.layout(context.image);
  // The host makes smaller files.
  if (context.options.small || context.options.animation.frames() > 1) return {};
  if (layout.size_bytes() < kLeastBytes) return {};
  if (layout.size_bytes() > kMaxDeflateBytes) return {.refusal = "size"};
  const auto finish = [layout](std::span<absl::Cord> frames, const EncodeOptions& options,
                               ShouldStop) {
    return FinishPng(layout, std::move(frames[0]), options);
  };
  return {context.graph.AddGpuOnly(std::make_unique<DeflateOp>(layout), {context.image}),
          finish,
          {.host_bytes =
               2 * kMiB + layout.size_bytes() * 9 / 8 + 4 * std::ssize(context.options.icc_profile),
           .cost_ns = layout.size_bytes()},
          true};
}

}  // namespace

GpuCodec PngOnGpu() { return {.plan_decoding = PlanPngDecoding, .plan_encoding = PlanPngEncoding}; }

absl::StatusOr<absl::Cord> FinishPng(const ImageLayout& layout, absl::Cord deflated,
                                     const EncodeOptions& options) {
  std::string checksum(deflated.Subcord(0, 4));
  std::ranges::reverse(checksum);
  deflated.RemovePrefix(4);
  // zlib's header, and an empty block that is marked as the last (RFC 1950).
  deflated.Prepend("\x78\x01");
  deflated.Append(std::string("\x03\x00", 2) + checksum);
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  return codec::AroundImageData(layout, deflated, checked);
}

}  // namespace gridfill
