// Lays filtered pixels over the original ones, on either back end.
#pragma once

#include "kernels/paint/paint.h"
#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

class Painter {
 public:
  explicit Painter(const OpContext& context);

  int64_t CostNs(Rect area) const;
  void AddCpuWork(const PaintParams& params, Rect area, Bands& bands) const;
  void AddGpuWork(const PaintParams& params, Rect area, Round& round) const;

 private:
  const Variant* const variant_;
  const double pixel_ns_;
};

const TuningClass& PaintTuning();

}  // namespace gridfill
