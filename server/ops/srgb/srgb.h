// Converts an image from a matrix profile to sRGB.
#pragma once

#include <memory>

#include "server/codec/srgb.h"
#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

// The input is RGB or RGBA, and `profile` has InputCurveSegments for its samples.
std::unique_ptr<Op> MatrixToSrgb(const codec::MatrixProfile& profile, const OpContext& context);

}  // namespace gridfill
