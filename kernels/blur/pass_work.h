// Work items for the blurs that filter columns into scratch memory, and then rows.
#pragma once

#include <cstdint>

#include "kernels/blur/work.h"

namespace gridfill {

// As their counterparts in work.h.
int64_t PassesScratchBytes(const BlurVariant& variant, const BlurProblem& problem);
int64_t PassesCostNs(const BlurVariant& variant, const BlurProblem& problem);
Rounds PassesRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch);

}  // namespace gridfill
