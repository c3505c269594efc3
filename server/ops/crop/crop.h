// Keeps a rectangle of the image.
#pragma once

#include <memory>

#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

// `rect` lies within the input. A crop of the whole image is a copy.
std::unique_ptr<Op> CropTo(Rect rect, const OpContext& context);

}  // namespace gridfill
