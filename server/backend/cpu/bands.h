// Each kind of work as bands for the CPU. The last band puts the results in `work`.
#pragma once

#include "server/backend/backend.h"
#include "server/base/bands.h"

namespace gridfill {

// The graph was planned for the CPU, with its results apart.
Bands GraphBands(GraphWork& work);
Bands MatMulBands(MatMulWork& work);

}  // namespace gridfill
