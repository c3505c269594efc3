#include "server/formats/jpeg/gpu/decode.h"

#include <algorithm>
#include <vector>

#include "kernels/grid/rows.h"
#include "kernels/jpeg/decode/index.h"
#include "kernels/jpeg/decode/pixels.h"
#include "server/formats/jpeg/decode.h"
#include "server/formats/jpeg/gpu/tuning.h"
#include "server/ops/regions/hull.h"

namespace gridfill {
namespace {

constexpr double kToRgbNsPerPixel = 0.0016;

// Rectangles of units that hold all the samples of `parts`. A pixel's chroma is blended with that
// of its neighbours.
std::vector<Rect> UnitsFor(std::span<const Rect> parts, const JpegFrame& frame) {
  std::vector<Rect> units;
  units.reserve(parts.size());
  for (const Rect& part : parts) {
    units.push_back(Coarsened(Widened(part, {2, 2}, frame.size), frame.unit_pixels()));
  }
  return units.size() <= 1 ? units : Hull(units, frame.units(), 2);
}

class PixelsOp : public GpuOp {
 public:
  PixelsOp(const GpuJpeg& file, std::span<const Rect> parts, VariantChooser& variants)
      : file_(file),
        frame_(file.frame()),
        parts_(parts.begin(), parts.end()),
        units_(UnitsFor(parts, frame_)),
        blocks_(file.BlocksVariant(variants)),
        to_rgb_(frame_.components == 1 ? nullptr : &variants.Choose(JpegToRgbTuning())) {}

  ImageLayout output() const override {
    return {frame_.size.width, frame_.size.height,
            to_rgb_ == nullptr ? PixelFormat::kGray : PixelFormat::kRgb};
  }
  Needs needs() const override {
    return {.scratch_bytes = to_rgb_ == nullptr ? 0 : frame_.PlanesBytes(frame_.components),
            .cost_ns =
                static_cast<int64_t>(unit_ns() * Area(units_) + kToRgbNsPerPixel * Area(parts_))};
  }
  Rounds GpuWork(const OpImages& images) override {
    // A grey picture is its only plane.
    uint8_t* planes = to_rgb_ == nullptr ? images.output.data : images.scratch;
    Rounds rounds(2);
    for (const Rect& units : units_) {
      file_.AddBlocks(blocks_, images.input.data, planes, units, rounds[0]);
    }
    rounds[0] = Reporting(std::move(rounds[0]), images.report);
    if (to_rgb_ == nullptr) return rounds;
    for (const Rect& part : parts_) {
      AddBands(*to_rgb_, ToRgbParams{frame_, planes, images.output}, Coarsened(part, {16, 1}),
               16 * kToRgbNsPerPixel, rounds[1]);
    }
    return rounds;
  }
  std::string_view Failure(uint64_t report) const override {
    return report == 0 ? "" : kOutOfRange;
  }

 private:
  double unit_ns() const { return file_.block_ns() * frame_.unit_blocks(); }

  const GpuJpeg& file_;
  const JpegFrame frame_;
  const std::vector<Rect> parts_;
  const std::vector<Rect> units_;
  const Variant& blocks_;
  const Variant* const to_rgb_;
};

// One thread walks each scan of a progressive file, so the GPU pays only with hundreds at a time.
std::shared_ptr<GpuDecoder> DecodeProgressive(absl::Cord& file, const FileInfo& /*header*/,
                                              bool /*gains_from_opaque*/) {
  if (file.size() > codec::kMaxProgressiveBytes) return nullptr;
  const std::optional<codec::ProgressiveJpeg> laid_out = codec::LayOutProgressive(file.Flatten());
  return laid_out ? GpuJpeg::Progressive(*laid_out) : nullptr;
}

}  // namespace

Graph::BufferId GpuJpeg::AddTo(Graph& graph, std::span<const Rect> parts,
                               VariantChooser& variants) {
  index_ = graph.AddGpuOnly(MakeIndexOp(), {graph.AddFeed(AsRow(upload_.stride_bytes), upload_)});
  return graph.AddGpuOnly(std::make_unique<PixelsOp>(*this, parts, variants), {index_});
}

bool FitsTheGpu(const JpegFrame& frame) {
  return int64_t{frame.unit_count()} * frame.unit_blocks() <= kMaxJpegBlocks;
}

Decoding PlanJpegDecoding(const absl::Cord& file, const FileInfo& header) {
  const auto& [scan, unusual] = codec::JpegDetailsOf(header);
  if (!scan)
    return {nullptr, unusual, unusual == codec::kProgressive ? DecodeProgressive : nullptr};
  const int64_t size_bytes = static_cast<int64_t>(file.size()) - scan->begin;
  if (size_bytes <= 0 || size_bytes > kMaxScanBytes || !FitsTheGpu(scan->frame))
    return {nullptr, "size"};
  return {GpuJpeg::Baseline(*scan, file.Subcord(scan->begin, size_bytes))};
}

}  // namespace gridfill
