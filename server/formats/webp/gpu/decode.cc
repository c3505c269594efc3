#include "server/formats/webp/gpu/decode.h"

#include <utility>

#include "kernels/webp/to_rgb.h"
#include "server/formats/webp/decode.h"

namespace gridfill {
namespace {

constexpr double kToRgbNsPerPixel = 0.008;

class ToRgbOp : public GpuOp {
 public:
  explicit ToRgbOp(const ImageLayout& output) : output_(output) {}

  ImageLayout output() const override { return output_; }
  Needs needs() const override {
    return {.cost_ns = static_cast<int64_t>(kToRgbNsPerPixel * output_.pixels())};
  }
  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    AddBands(WebpToRgbVariant(), WebpToRgbParams{images.input, images.output},
             images.output.whole(), kToRgbNsPerPixel, rounds[0]);
    return rounds;
  }

 private:
  const ImageLayout output_;
};

class WebpDecoder : public GpuDecoder {
 public:
  WebpDecoder(absl::Cord file, const FileInfo& header)
      : file_(std::move(file)),
        picture_(header.layout),
        layout_(codec::WebpPlanesLayout(picture_.size())),
        // The file is copied if it came in pieces.
        scratch_bytes_(header.decode_scratch_bytes + std::ssize(file_)) {}

  int64_t host_part_bytes() const override { return layout_.size_bytes() + scratch_bytes_; }

  absl::Status RunHostPart(ShouldStop should_stop) override {
    HostBuffer planes(layout_.size_bytes());
    RETURN_IF_ERROR(
        codec::DecodeWebpPlanes(file_.Flatten(), picture_.size(), planes.data(), should_stop));
    planes_ = {std::move(planes).ToCord(), layout_.row_bytes()};
    return absl::OkStatus();
  }

  Graph::BufferId AddTo(Graph& graph, std::span<const Rect> /*parts*/,
                        VariantChooser& /*variants*/) override {
    return graph.AddGpuOnly(std::make_unique<ToRgbOp>(picture_), {graph.AddFeed(layout_, planes_)});
  }

 private:
  absl::Cord file_;
  const ImageLayout picture_;
  const ImageLayout layout_;  // of the planes
  const int64_t scratch_bytes_;
  HostRows planes_;
};

}  // namespace

Decoding PlanWebpDecoding(const absl::Cord& file, const FileInfo& header) {
  if (std::any_cast<codec::PlanarWebp>(&header.details) == nullptr) return {};
  return {std::make_shared<WebpDecoder>(file, header)};
}

}  // namespace gridfill
