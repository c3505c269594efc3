#include "server/formats/png/gpu/decode.h"

#include <utility>

#include "kernels/grid/rows.h"
#include "kernels/png/decode/decode.h"
#include "kernels/png/decode/pixels.h"
#include "server/formats/png/stream.h"

namespace gridfill {
namespace {

constexpr double kPassNsPerPixel = 0.005;

class DecodeOp : public GpuOp {
 public:
  DecodeOp(const ImageLayout& layout, const unpng::Params& sizes, bool checks_opaque)
      : layout_(layout), sizes_(sizes), checks_opaque_(checks_opaque) {}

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
    Rounds rounds = unpng::DecodeRounds(params, images.report);
    if (!checks_opaque_) return rounds;
    Round check;
    AddBands(unpng::CheckAlphaVariant(), unpng::CheckAlphaParams{images.output},
             images.output.whole(), kPassNsPerPixel, check);
    rounds.push_back(Reporting(std::move(check), images.report));
    return rounds;
  }
  std::string_view Failure(uint64_t report) const override {
    if ((report & unpng::kDamaged) != 0) return "unproved";
    if ((report & unpng::kTooSlow) != 0) return "blocks";
    return report == 0 ? "" : "alpha";
  }

 private:
  const ImageLayout layout_;
  const unpng::Params sizes_;  // without its pointers
  const bool checks_opaque_;
};

class LookUpOp : public GpuOp {
 public:
  LookUpOp(const ImageLayout& layout, int index_bits, Constants colors)
      : layout_(layout), index_bits_(index_bits), colors_(std::move(colors)) {}

  ImageLayout output() const override { return layout_; }
  Needs needs() const override {
    return {.cost_ns = static_cast<int64_t>(kPassNsPerPixel * layout_.pixels())};
  }
  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    AddBands(unpng::LookUpVariant(), unpng::LookUpParams{images.input, images.output, index_bits_},
             images.output.whole(), kPassNsPerPixel, rounds[0], colors_);
    return rounds;
  }

 private:
  const ImageLayout layout_;
  const int index_bits_;
  const Constants colors_;
};

class PngDecoder : public GpuDecoder {
 public:
  PngDecoder(const ImageLayout& layout, codec::PngStream stream, bool checks_opaque)
      : layout_(layout),
        rows_(stream.rows),
        colors_(std::make_shared<const std::vector<uint32_t>>(std::move(stream.colors))),
        checks_opaque_(checks_opaque),
        sizes_{.stream_bytes = static_cast<int>(stream.deflated.size()),
               .checksum = stream.checksum,
               .output = rows_.layout.ViewAt(nullptr)},
        upload_{std::move(stream.deflated), sizes_.stream_bytes} {}

  bool checks_opaque() const override { return checks_opaque_; }

  Graph::BufferId AddTo(Graph& graph, std::span<const Rect> /*parts*/,
                        VariantChooser& /*variants*/) override {
    const Graph::BufferId rows =
        graph.AddGpuOnly(std::make_unique<DecodeOp>(rows_.layout, sizes_, checks_opaque_),
                         {graph.AddFeed(AsRow(sizes_.stream_bytes), upload_)});
    if (rows_.index_bits == 0) return rows;
    return graph.AddGpuOnly(std::make_unique<LookUpOp>(layout_, rows_.index_bits, colors_), {rows});
  }

 private:
  const ImageLayout layout_;
  const codec::PngRows rows_;
  const Constants colors_;
  const bool checks_opaque_;
  const unpng::Params sizes_;
  const HostRows upload_;
};

std::shared_ptr<GpuDecoder> MakeDecoder(absl::Cord& file, const FileInfo& header,
                                        bool gains_from_opaque) {
  std::optional<codec::PngStream> stream =
      codec::StreamOf(file, std::any_cast<const codec::PngRows&>(header.details));
  if (!stream) return nullptr;
  // Cut-outs, logos and windows with shadows show that they are not opaque at their corners.
  const bool checks_opaque = gains_from_opaque && stream->StartsOpaque();
  return std::make_shared<PngDecoder>(header.layout, *std::move(stream), checks_opaque);
}

// By rough times for one file on an idle server. One thread block reads the stream, so the GPU is
// the quicker for large pictures that compress well.
bool GpuIsQuicker(int64_t file_bytes, const ImageLayout& rows, const ImageLayout& picture) {
  const int64_t wavefront_steps = rows.height + rows.row_bytes() / unpng::kPieceBytes;
  const int64_t gpu_ns = 500'000 + 8 * file_bytes + 900 * wavefront_steps;
  return gpu_ns < 4 * file_bytes + picture.size_bytes();
}

}  // namespace

Decoding PlanPngDecoding(const absl::Cord& file, const FileInfo& header) {
  // The host is done with a smaller picture before the GPU would have begun.
  constexpr int64_t kLeastBytes = 128 << 10;
  const auto* rows = std::any_cast<codec::PngRows>(&header.details);
  if (rows == nullptr || header.layout.size_bytes() < kLeastBytes) return {};
  if (file.size() > unpng::kMostStreamBytes ||
      rows->layout.size_bytes() + rows->layout.height > unpng::kMostCells)
    return {.refusal = "size"};
  return {.optional = MakeDecoder,
          .optional_is_quicker = GpuIsQuicker(std::ssize(file), rows->layout, header.layout)};
}

}  // namespace gridfill
