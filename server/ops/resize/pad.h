// Surrounds an image with one colour.
#pragma once

#include <memory>

#include "server/ops/context.h"
#include "server/ops/lay/lay.h"
#include "server/ops/op.h"

namespace gridfill {

// The input lies wholly inside the canvas, from `corner` on.
std::unique_ptr<Op> Pad(const Color& color, Extent canvas, Point corner, const OpContext& context);

const TuningClass& PadTuning();

}  // namespace gridfill
