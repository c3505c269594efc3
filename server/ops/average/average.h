// Area averaging on either back end, for the area resize and for pixelation.
#pragma once

#include <span>

#include "kernels/average/area.h"
#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

class Averager {
 public:
  // The output has `size`, and is otherwise laid out as the context's input.
  Averager(AreaAxis x, AreaAxis y, Extent size, const OpContext& context);

  // `parts` are rectangles of the output that do not overlap.
  Needs NeedsFor(std::span<const Rect> parts) const;
  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const;
  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const;

 private:
  AverageProblem On(const OpImages& images) const;

  const AverageProblem problem_;  // its views have no data
  const bool on_gpu_;
  const Variant* quick_ = nullptr;
};

const TuningClass& AverageTuning();

}  // namespace gridfill
