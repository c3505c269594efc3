#include "server/ops/resize/scale.h"

#include "server/ops/average/average.h"
#include "server/ops/crop/crop.h"
#include "server/ops/resize/resample.h"

namespace gridfill {
namespace {

AreaAxis AreaAxisOf(const FittedAxis& axis) {
  return AreaAxis::Resize(axis.from, axis.to, axis.skipped);
}

class AreaResize : public Op {
 public:
  AreaResize(const Fitted& fitted, const OpContext& context)
      : output_(context.input.WithSize(fitted.size())),
        whole_{{0, 0, output_.width, output_.height}},
        averager_(AreaAxisOf(fitted.x), AreaAxisOf(fitted.y), fitted.size(), context) {}

  Motion motion() const override { return kMoves; }
  ImageLayout output() const override { return output_; }
  Needs needs() const override { return averager_.NeedsFor(whole_); }
  Bands CpuWork(const OpImages& images) override { return averager_.CpuWork(images, whole_); }
  Rounds GpuWork(const OpImages& images) override { return averager_.GpuWork(images, whole_); }

 private:
  const ImageLayout output_;
  const Rect whole_[1];
  const Averager averager_;
};

}  // namespace

std::unique_ptr<Op> Scale(const Fitted& fitted, v1::ResizeFilter filter, const OpContext& context) {
  const FittedAxis &x = fitted.x, &y = fitted.y;
  if (!x.scales() && !y.scales()) {
    if (fitted.size() == context.input.size()) return nullptr;
    return CropTo({static_cast<int>(x.skipped), static_cast<int>(y.skipped), x.kept, y.kept},
                  context);
  }
  switch (filter) {
    case v1::RESIZE_FILTER_AREA:
      return std::make_unique<AreaResize>(fitted, context);
    case v1::RESIZE_FILTER_BILINEAR:
      return Resample(ResampleFilter::kBilinear, fitted, context);
    case v1::RESIZE_FILTER_BICUBIC:
      return Resample(ResampleFilter::kBicubic, fitted, context);
    default:
      return Resample(ResampleFilter::kLanczos, fitted, context);
  }
}

TuningClasses ScaleTuning() {
  TuningClasses classes = ResampleTuning();
  classes.push_back(&AverageTuning());
  return classes;
}

}  // namespace gridfill
