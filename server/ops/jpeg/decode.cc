#include "server/ops/jpeg/decode.h"

#include <algorithm>
#include <vector>

#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/work.h"
#include "server/ops/jpeg/tuning.h"
#include "server/ops/regions/hull.h"

namespace gridfill {
namespace {

constexpr double kBlockNs = 0.12;
constexpr double kToRgbNsPerPixel = 0.0016;

class IndexOp : public GpuOp {
 public:
  IndexOp(const JpegScan& scan, int64_t scan_bytes)
      : scan_(scan), layout_(scan, scan_bytes), cost_ns_(IndexCostNs(scan.frame, scan_bytes)) {}

  ImageLayout output() const override { return AsRow(layout_.index_bytes()); }
  Needs needs() const override {
    return {.scratch_bytes = layout_.scratch_bytes(), .cost_ns = cost_ns_};
  }
  Rounds GpuWork(const OpImages& images) override {
    return IndexRounds(layout_.ParamsAt(images.input.data, images.output.data, images.scratch),
                       scan_.tables, &report_);
  }
  std::string_view failure() const override { return report_ == kScanWhole ? "" : "unproved"; }

 private:
  const JpegScan& scan_;
  const IndexLayout layout_;
  const int64_t cost_ns_;
  uint64_t report_ = 0;
};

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
  PixelsOp(const JpegScan& scan, int64_t scan_bytes, std::span<const Rect> parts,
           VariantChooser& variants)
      : frame_(scan.frame),
        layout_(scan, scan_bytes),
        parts_(parts.begin(), parts.end()),
        units_(UnitsFor(parts, frame_)),
        blocks_(variants.Choose(JpegBlocksTuning())),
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
      AddBands(blocks_, BlocksParams{layout_.IndexAt(images.input.data), planes, units},
               {0, 0, 1, static_cast<int>(units.area())}, unit_ns(), rounds[0]);
    }
    rounds[0] = Reporting(std::move(rounds[0]), &report_);
    if (to_rgb_ == nullptr) return rounds;
    for (const Rect& part : parts_) {
      AddBands(*to_rgb_, ToRgbParams{frame_, planes, images.output}, Coarsened(part, {16, 1}),
               16 * kToRgbNsPerPixel, rounds[1]);
    }
    return rounds;
  }
  std::string_view failure() const override { return report_ == 0 ? "" : kOutOfRange; }

 private:
  double unit_ns() const { return kBlockNs * frame_.unit_blocks(); }

  const JpegFrame frame_;
  const IndexLayout layout_;
  const std::vector<Rect> parts_;
  const std::vector<Rect> units_;
  const Variant& blocks_;
  const Variant* const to_rgb_;
  uint64_t report_ = 0;
};

}  // namespace

std::unique_ptr<GpuOp> IndexJpeg(const JpegScan& scan, int64_t scan_bytes) {
  return std::make_unique<IndexOp>(scan, scan_bytes);
}

std::unique_ptr<GpuOp> JpegPixels(const JpegScan& scan, int64_t scan_bytes,
                                  std::span<const Rect> parts, VariantChooser& variants) {
  return std::make_unique<PixelsOp>(scan, scan_bytes, parts, variants);
}

}  // namespace gridfill
