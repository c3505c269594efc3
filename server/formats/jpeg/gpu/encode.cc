#include "server/formats/jpeg/gpu/encode.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

#include "kernels/grid/rows.h"
#include "kernels/jpeg/encode/codes.h"
#include "kernels/jpeg/encode/quantize.h"
#include "kernels/jpeg/encode/scan.h"
#include "kernels/jpeg/encode/transform.h"
#include "server/codec/byte_order.h"
#include "server/formats/jpeg/defaults.h"
#include "server/formats/jpeg/from_coefficients.h"
#include "server/formats/jpeg/gpu/decode.h"
#include "server/formats/jpeg/gpu/tuning.h"
#include "server/formats/jpeg/segments.h"

namespace gridfill {
namespace {

constexpr double kToPlanesNsPerByte = 0.0006;
constexpr double kBlockNs = 0.09;

// How a picture is to be coded.
struct JpegStyle {
  JpegFrame frame;
  const Quantization* quantization;  // outlives the graph
  bool optimized;                    // with Huffman tables made for it
};

// From an image to its Coefficients. With `carried`, the units that are not touched are copied from
// that file, whose index is the second input.
class TransformOp : public GpuOp {
 public:
  TransformOp(const EncoderContext& context, const JpegStyle& style, const GpuJpeg* carried)
      : input_(context.graph.layout(context.image)),
        style_(style),
        carried_(carried),
        options_(context.options),
        parts_(
            context.touched_parts.value_or(std::vector<Rect>{{0, 0, input_.width, input_.height}})),
        to_planes_(context.variants.Choose(JpegToPlanesTuning())),
        transform_(context.variants.Choose(JpegTransformTuning())) {}

  ImageLayout output() const override { return AsRow(Coefficients::SizeBytes(style_.frame)); }
  Needs needs() const override {
    return {.scratch_bytes = style_.frame.PlanesBytes(style_.frame.components),
            .cost_ns = static_cast<int64_t>(pixel_ns() * Area(parts_) + blocks_ns())};
  }
  int64_t table_bytes() const override { return carried_ ? style_.frame.unit_count() : 0; }
  absl::Cord table() const override {
    return absl::Cord(codec::View(options_.touched_units.data(), options_.touched_units.size()));
  }

  Rounds GpuWork(const OpImages& images) override {
    const JpegFrame& frame = style_.frame;
    const Coefficients output(frame, images.output.data);
    const Extent run = {16, frame.sampling.height};
    Rounds rounds(2);
    for (const Rect& part : parts_) {
      AddBands(to_planes_, ToPlanesParams{frame, input_.blue_first(), images.input, images.scratch},
               Coarsened(part, run), pixel_ns() * run.width * run.height, rounds[0]);
    }
    rounds[1] = RowsRound(transform_, TransformParams{frame, images.scratch, images.table, output},
                          frame.blocks(), carried_ ? 0 : blocks_ns(),
                          AsConstants(Reciprocals::Of(*style_.quantization)));
    if (!carried_) return rounds;
    Merge({Reporting(carried_->Carry(images.second().data, images.table, output), images.report)},
          rounds);
    return rounds;
  }
  std::string_view Failure(uint64_t report) const override {
    return report == 0 ? "" : kOutOfRange;
  }

 private:
  double pixel_ns() const { return kToPlanesNsPerByte * input_.pixel_bytes(); }
  double blocks_ns() const { return kBlockNs * style_.frame.blocks(); }

  const ImageLayout input_;
  const JpegStyle style_;
  const GpuJpeg* const carried_;
  const EncodeOptions& options_;
  const std::vector<Rect> parts_;
  const Variant& to_planes_;
  const Variant& transform_;
};

const Constants& DefaultCodeBook() {
  static const auto* const constants = [] {
    CodeBook book = {};
    for (int i = 0; i < kEncoderTables; ++i) book.Enter(i, codec::DefaultHuffmanTables()[i]);
    return new Constants(AsConstants(book));
  }();
  return *constants;
}

// Enough for uniform noise, which takes about 50 bytes a block at quality 90, and 105 at 100.
int RoomPerBlockBytes(const Quantization& quantization) {
  const auto sum = [](const Quantization& tables) {
    return std::accumulate(tables[0].begin(), tables[0].end(), 0);
  };
  return sum(quantization) >= sum(codec::DefaultQuantization(90)) ? 64 : 128;
}

// From coefficients to the bytes of a scan.
class CodeOp : public GpuOp {
 public:
  explicit CodeOp(const JpegStyle& style)
      : frame_(style.frame),
        coder_(frame_, RoomPerBlockBytes(*style.quantization),
               style.optimized ? nullptr : DefaultCodeBook()) {}

  ImageLayout output() const override { return AsRow(coder_.output_bytes()); }
  Needs needs() const override {
    return {.scratch_bytes = coder_.scratch_bytes(), .cost_ns = coder_.cost_ns()};
  }
  Rounds GpuWork(const OpImages& images) override {
    return coder_.Work(Coefficients(frame_, images.input.data), images.scratch, images.output.data,
                       images.report);
  }
  bool reports_length() const override { return true; }
  std::string_view Failure(uint64_t report) const override { return report == 0 ? "overflow" : ""; }

 private:
  const JpegFrame frame_;
  const ScanCoder coder_;
};

absl::Cord FinishJpeg(const JpegStyle& style, absl::Cord coded, const EncodeOptions& options) {
  EncoderHuffmanTables huffman = codec::DefaultHuffmanTables();
  if (style.optimized) {
    std::memcpy(&huffman, std::string(coded.Subcord(0, sizeof huffman)).data(), sizeof huffman);
    coded.RemovePrefix(sizeof huffman);
  }
  return codec::WithMetadata(
      codec::AroundScan(style.frame, *style.quantization, huffman, std::move(coded)), options);
}

}  // namespace

Encoding PlanJpegEncoding(const EncoderContext& context) {
  Graph& graph = context.graph;
  const ImageLayout layout = graph.layout(context.image);
  const EncodeOptions& options = context.options;
  JpegStyle style = {{layout.size()}, &codec::DefaultQuantization(options.quality), options.small};
  if (layout.channels() >= 3) style.frame = {layout.size(), options.chroma_sampling, 3};
  const auto* source = options.preserve ? dynamic_cast<const GpuJpeg*>(context.source) : nullptr;
  // Preserving needs the GPU's index; without it, encode on the host.
  if (options.preserve && source == nullptr) return {};
  if (options.preserve) {
    style.frame.sampling = source->frame().sampling;
    style.quantization = &source->quantization();
  }
  const auto too_coarse = [](const auto& table) { return std::ranges::max(table) > kMaxDivisor; };
  if (std::ranges::any_of(*style.quantization, too_coarse)) return {.refusal = "tables"};
  if (!FitsTheGpu(style.frame)) return {.refusal = "size"};

  const GpuJpeg* carried = context.touched_parts ? source : nullptr;
  Graph::Inputs inputs = {context.image};
  if (carried != nullptr) inputs.push_back(carried->index());
  const Graph::BufferId coefficients =
      graph.AddGpuOnly(std::make_unique<TransformOp>(context, style, carried), inputs);
  if (source != nullptr && source->progressive()) {
    // The result must be progressive too, and only the host writes those scans.
    const auto finish = [frame = style.frame](std::span<absl::Cord> frames,
                                              const EncodeOptions& saved, ShouldStop should_stop) {
      auto* data = const_cast<uint8_t*>(codec::Unsigned(frames[0].Flatten()));
      return codec::CodeLikeSource(frame, Coefficients(frame, data), saved, should_stop);
    };
    return {coefficients, finish, EncodeNeeds(layout, options)};
  }
  const auto finish = [style](std::span<absl::Cord> frames, const EncodeOptions& saved,
                              ShouldStop) {
    return FinishJpeg(style, std::move(frames[0]), saved);
  };
  return {graph.AddGpuOnly(std::make_unique<CodeOp>(style), {coefficients}), finish, {}, true};
}

}  // namespace gridfill
