// Bilinear, bicubic and Lanczos resizing. As in Pillow, rows go first, and the image between the
// two passes has the depth of the input.
#pragma once

#include <memory>

#include "kernels/resize/weights.h"
#include "server/ops/context.h"
#include "server/ops/op.h"
#include "server/ops/resize/fit.h"

namespace gridfill {

// At least one axis scales.
std::unique_ptr<Op> Resample(ResampleFilter filter, const Fitted& fitted, const OpContext& context);

TuningClasses ResampleTuning();

}  // namespace gridfill
