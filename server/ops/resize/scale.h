// Scales an image with any filter, and keeps a part of the result.
#pragma once

#include <memory>

#include "server/ops/context.h"
#include "server/ops/op.h"
#include "server/ops/resize/fit.h"

namespace gridfill {

// It leaves out the canvas. Null if it would change nothing.
std::unique_ptr<Op> Scale(const Fitted& fitted, v1::ResizeFilter filter, const OpContext& context);

TuningClasses ScaleTuning();

}  // namespace gridfill
