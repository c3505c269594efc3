// Codes the blocks that the kernels chose as a tile's symbols, on the host.
#pragma once

#include <string>

#include "kernels/av1/encode.h"

namespace gridfill::av1 {

// `params.output` is in the host's memory. `tile` counts tiles across and down.
std::string WriteTile(const Params& params, Point tile);

}  // namespace gridfill::av1
