// Turns and mirrors the image.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/turn/orientation.h"
#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

// Null for the orientation that changes nothing. With `parts`, which are as ImageFilter's, only
// those parts of the output are written.
std::unique_ptr<Op> TurnBy(Orientation orientation, const OpContext& context,
                           std::optional<std::vector<Rect>> parts = std::nullopt);

}  // namespace gridfill
