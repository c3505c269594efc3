#include "server/ops/turn/turn.h"

#include <utility>

#include "kernels/turn/turn.h"
#include "server/ops/mat.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

constexpr double kCpuNsPerByte = 1;
constexpr double kGpuNsPerByte = 0.0012;

const TuningClass& Tuning() {
  static const auto* const tuning = new TuningClass{
      "turn", "any", Addresses(TurnVariants()), [] {
        return OpSamples{{Sample({131, 67, PixelFormat::kRgb}, "turn { degrees: 90 }"),
                          Sample({70, 3, PixelFormat::kRgba, 2}, "turn { mirror: true }"),
                          Sample({5, 99}, "turn { mirror: true degrees: 270 }")},
                         std::vector(16, Sample(kFullHd, "turn { degrees: 90 }"))};
      }};
  return *tuning;
}

void TurnOnCpu(const OpImages& images, Orientation orientation, Rect rect) {
  const cv::Mat part = AsMat(images.input, orientation.ToStored(rect, images.input.size()));
  cv::Mat flipped;
  if (orientation.flips_x() || orientation.flips_y()) {
    cv::flip(part, flipped, !orientation.flips_x() ? 0 : orientation.flips_y() ? -1 : 1);
  } else {
    flipped = part;
  }
  cv::Mat out = AsMat(images.output, rect);
  orientation.swaps_axes() ? cv::transpose(flipped, out) : flipped.copyTo(out);
}

class TurnOp : public Op {
 public:
  TurnOp(Orientation orientation, const OpContext& context, std::optional<std::vector<Rect>> parts)
      : orientation_(orientation),
        output_(context.input.WithSize(orientation.Upright(context.input.size()))),
        parts_(std::move(parts).value_or(std::vector<Rect>{{0, 0, output_.width, output_.height}})),
        variant_(context.on_gpu() ? &context.variants->Choose(Tuning()) : nullptr),
        pixel_ns_(output_.pixel_bytes() * (context.on_gpu() ? kGpuNsPerByte : kCpuNsPerByte)) {}

  Motion motion() const override { return orientation_.swaps_axes() ? kSwapsAxes : kMoves; }
  ImageLayout output() const override { return output_; }
  Needs needs() const override {
    return {.cost_ns = static_cast<int64_t>(Area(parts_) * pixel_ns_)};
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    for (const Rect& part : parts_) {
      AddRowBands(bands, part, part.width * pixel_ns_,
                  [this, images](Rect band) { TurnOnCpu(images, orientation_, band); });
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    for (const Rect& part : parts_) {
      AddBands(*variant_, TurnParams{images.input, images.output, orientation_}, part, pixel_ns_,
               rounds[0]);
    }
    return rounds;
  }

 private:
  const Orientation orientation_;
  const ImageLayout output_;
  const std::vector<Rect> parts_;
  const Variant* const variant_;
  const double pixel_ns_;
};

}  // namespace

std::unique_ptr<Op> TurnBy(Orientation orientation, const OpContext& context,
                           std::optional<std::vector<Rect>> parts) {
  if (orientation.exif == 1) return nullptr;
  return std::make_unique<TurnOp>(orientation, context, std::move(parts));
}

absl::StatusOr<std::unique_ptr<Op>> MakeTurn(const v1::Turn& turn, const OpContext& context) {
  const int degrees = turn.degrees();
  if (degrees < 0 || degrees > 270 || degrees % 90 != 0) {
    return Invalid("turn.degrees is ", degrees, ", but must be 0, 90, 180 or 270");
  }
  return TurnBy(Orientation::FromTurn(turn.mirror(), degrees / 90), context);
}

TuningClasses TurnTuning() { return {&Tuning()}; }

}  // namespace gridfill
