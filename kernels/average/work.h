// Turns an area average into work items.
#pragma once

#include <span>

#include "kernels/average/area.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// The quick kernel is for 8-bit samples that alpha does not weigh, and footprints of modest size.
std::span<const Variant> QuickAverageVariants();
bool CanAverageQuickly(const AverageProblem& problem);

// `parts` are rectangles of the output that do not overlap. With a null `quick`, the general
// kernels are used: they give each output pixel a thread, a warp or several blocks, by its
// footprint.
Rounds AverageWork(const Variant* quick, const AverageProblem& problem, std::span<const Rect> parts,
                   uint8_t* scratch);
int64_t AverageScratchBytes(const AverageProblem& problem);
double AverageNsPerOutput(const Variant* quick, const AverageProblem& problem);

}  // namespace gridfill
