// Turns the steps around a blur into work items, in bands of about kBandCostNs at most. A band is
// at least a row of the output, which for a huge cell costs more.
#pragma once

#include <span>
#include <vector>

#include "kernels/edit/params.h"

namespace gridfill {

// Each ignores `params.origin`. The rectangles are of the output, and do not overlap.
std::vector<WorkItem> OrientWork(const OrientParams& params);
std::vector<WorkItem> AverageWork(const AverageParams& params, std::span<const Rect> rects);
std::vector<WorkItem> ComposeWork(const ComposeParams& params, std::span<const Rect> rects);

}  // namespace gridfill
