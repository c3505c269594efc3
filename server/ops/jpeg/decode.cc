#include "server/ops/jpeg/decode.h"

#include <algorithm>
#include <vector>

#include "kernels/grid/rows.h"
#include "kernels/jpeg/decode/pixels.h"
#include "server/ops/jpeg/tuning.h"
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
  double unit_ns() const { return file_.block_ns() * frame_.unit_blocks(); }

  const GpuJpeg& file_;
  const JpegFrame frame_;
  const std::vector<Rect> parts_;
  const std::vector<Rect> units_;
  const Variant& blocks_;
  const Variant* const to_rgb_;
  uint64_t report_ = 0;
};

}  // namespace

std::unique_ptr<GpuOp> GpuJpeg::PixelsStage(std::span<const Rect> parts,
                                            VariantChooser& variants) const {
  return std::make_unique<PixelsOp>(*this, parts, variants);
}

}  // namespace gridfill
