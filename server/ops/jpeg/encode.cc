#include "server/ops/jpeg/encode.h"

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
#include "server/codec/jpeg/defaults.h"
#include "server/codec/jpeg/segments.h"
#include "server/ops/jpeg/tuning.h"

namespace gridfill {
namespace {

constexpr double kToPlanesNsPerByte = 0.0006;
constexpr double kBlockNs = 0.09;

class TransformOp : public GpuOp {
 public:
  TransformOp(const ImageLayout& input, const JpegStyle& style, std::optional<CarriedUnits> carried,
              VariantChooser& variants)
      : input_(input),
        style_(style),
        carried_(std::move(carried)),
        parts_(carried_ ? carried_->parts : std::vector<Rect>{{0, 0, input.width, input.height}}),
        to_planes_(variants.Choose(JpegToPlanesTuning())),
        transform_(variants.Choose(JpegTransformTuning())) {}

  ImageLayout output() const override { return AsRow(Coefficients::SizeBytes(style_.frame)); }
  Needs needs() const override {
    return {.scratch_bytes = style_.frame.PlanesBytes(style_.frame.components),
            .cost_ns = static_cast<int64_t>(pixel_ns() * Area(parts_) + blocks_ns())};
  }
  int64_t table_bytes() const override { return carried_ ? style_.frame.unit_count() : 0; }
  absl::Cord table() const override {
    if (!carried_) return {};
    return absl::Cord(codec::View(carried_->touched->data(), carried_->touched->size()));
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
    Merge({Reporting(carried_->source->Carry(images.extra.data, images.table, output), &report_)},
          rounds);
    return rounds;
  }
  std::string_view failure() const override { return report_ == 0 ? "" : kOutOfRange; }

 private:
  double pixel_ns() const { return kToPlanesNsPerByte * input_.pixel_bytes(); }
  double blocks_ns() const { return kBlockNs * style_.frame.blocks(); }

  const ImageLayout input_;
  const JpegStyle style_;
  const std::optional<CarriedUnits> carried_;
  const std::vector<Rect> parts_;
  const Variant& to_planes_;
  const Variant& transform_;
  uint64_t report_ = 0;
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
                       &written_bytes_);
  }
  const uint64_t* written_bytes() const override { return &written_bytes_; }
  std::string_view failure() const override { return written_bytes_ == 0 ? "overflow" : ""; }

 private:
  const JpegFrame frame_;
  const ScanCoder coder_;
  uint64_t written_bytes_ = 0;
};

}  // namespace

std::unique_ptr<GpuOp> TransformToJpeg(const ImageLayout& input, const JpegStyle& style,
                                       std::optional<CarriedUnits> carried,
                                       VariantChooser& variants) {
  return std::make_unique<TransformOp>(input, style, std::move(carried), variants);
}

std::unique_ptr<GpuOp> CodeJpeg(const JpegStyle& style) { return std::make_unique<CodeOp>(style); }

absl::Cord FinishJpeg(const JpegStyle& style, absl::Cord coded, const EncodeOptions& options) {
  EncoderHuffmanTables huffman = codec::DefaultHuffmanTables();
  if (style.optimized) {
    std::memcpy(&huffman, std::string(coded.Subcord(0, sizeof huffman)).data(), sizeof huffman);
    coded.RemovePrefix(sizeof huffman);
  }
  return codec::WithMetadata(
      codec::AroundScan(style.frame, *style.quantization, huffman, std::move(coded)), options);
}

}  // namespace gridfill
