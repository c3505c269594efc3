#include <utility>

#include "server/ops/regions/painter.h"
#include "server/ops/regions/wrappers.h"

namespace gridfill {
namespace {

class WholeImageOp : public Op {
 public:
  WholeImageOp(std::unique_ptr<ImageFilter> filter, const OpContext& context)
      : filter_(std::move(filter)),
        layout_(context.input),
        whole_{{0, 0, layout_.width, layout_.height}} {
    if (context.masked) painter_.emplace(context);
  }

  ImageLayout output() const override { return layout_; }
  Needs needs() const override {
    Needs needs = filter_->NeedsFor(whole_);
    return needs += {.cost_ns = painter_ ? painter_->CostNs(whole_[0]) : 0};
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands = filter_->CpuWork(images, whole_);
    if (painter_) painter_->AddCpuWork(ThroughMask(images), whole_[0], bands);
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds = filter_->GpuWork(images, whole_);
    if (painter_) painter_->AddGpuWork(ThroughMask(images), whole_[0], rounds.emplace_back());
    return rounds;
  }

 private:
  static PaintParams ThroughMask(const OpImages& images) {
    return {.output = images.output,
            .original = images.input.data,
            .filtered = images.output.data,
            .weights = images.second()};
  }

  const std::unique_ptr<ImageFilter> filter_;
  const ImageLayout layout_;
  const Rect whole_[1];
  std::optional<Painter> painter_;
};

}  // namespace

std::unique_ptr<Op> FilterWholeImage(std::unique_ptr<ImageFilter> filter,
                                     const OpContext& context) {
  return std::make_unique<WholeImageOp>(std::move(filter), context);
}

}  // namespace gridfill
