#include "server/formats/png/gpu/decode.h"

#include <utility>

#include "kernels/png/decode/decode.h"
#include "server/formats/png/quick.h"
#include "server/formats/png/stream.h"

namespace gridfill {
namespace {

class DecodeOp : public GpuOp {
 public:
  DecodeOp(const ImageLayout& layout, const unpng::Params& sizes)
      : layout_(layout), sizes_(sizes) {}

  ImageLayout output() const override { return layout_; }
  Needs needs() const override {
    return {.scratch_bytes = unpng::Memory(sizes_).size_bytes(),
            .host_bytes = sizes_.stream_bytes,
            .cost_ns = unpng::CostNs(sizes_)};
  }
  Rounds GpuWork(const OpImages& images) override {
    unpng::Params params = sizes_;
    params.stream = images.input.data;
    params.scratch = images.scratch;
    params.output = images.output;
    return unpng::DecodeRounds(params, images.report);
  }
  bool runs_long() const override { return true; }
  std::string_view Failure(uint64_t report) const override {
    return report == 0 ? "" : report == unpng::kTooSlow ? "blocks" : "unproved";
  }

 private:
  const ImageLayout layout_;
  const unpng::Params sizes_;  // without its pointers
};

class PngDecoder : public GpuDecoder {
 public:
  explicit PngDecoder(codec::PngStream stream)
      : layout_(stream.layout),
        sizes_{.stream_bytes = static_cast<int>(stream.deflated.size()),
               .checksum = stream.checksum,
               .output = layout_.ViewAt(nullptr)},
        upload_{absl::Cord(std::move(stream.deflated)), sizes_.stream_bytes} {}

  Graph::BufferId AddTo(Graph& graph, std::span<const Rect> /*parts*/,
                        VariantChooser& /*variants*/) override {
    return graph.AddGpuOnly(std::make_unique<DecodeOp>(layout_, sizes_),
                            {graph.AddFeed(AsRow(sizes_.stream_bytes), upload_)});
  }

 private:
  const ImageLayout layout_;
  const unpng::Params sizes_;
  const HostRows upload_;
};

std::shared_ptr<GpuDecoder> MakeDecoder(absl::Cord& file) {
  std::optional<codec::PngStream> stream = codec::StreamOf(file.Flatten());
  return stream ? std::make_shared<PngDecoder>(*std::move(stream)) : nullptr;
}

}  // namespace

Decoding PlanPngDecoding(const absl::Cord& file, const FileInfo& header) {
  // The host is done with a smaller picture before the GPU would have begun.
  constexpr int64_t kLeastBytes = 128 << 10;
  const ImageLayout& layout = header.layout;
  if (std::any_cast<codec::QuickPng>(&header.details) == nullptr ||
      layout.size_bytes() < kLeastBytes)
    return {};
  if (file.size() > unpng::kMostStreamBytes ||
      layout.size_bytes() + layout.height > unpng::kMostCells)
    return {.refusal = "size"};
  return {.when_busy = MakeDecoder};
}

}  // namespace gridfill
