// The work of the blur families whose tiles are of whole pixels: running sums, and planes of bytes.
#pragma once

#include "kernels/blur/work.h"

namespace gridfill {

inline bool WorksInTiles(const BlurVariant& variant) {
  return variant.family >= BlurFamily::kRunning && variant.family <= BlurFamily::kPlanesDeep;
}

// These are as their namesakes in work.h, for such a variant.
bool TilesCanServe(const BlurVariant& variant, const BlurKind& kind);
int64_t TilesScratchBytes(const BlurVariant& variant, const BlurProblem& problem);
int64_t TilesCostNs(const BlurVariant& variant, const BlurProblem& problem);
Rounds TilesRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch);

}  // namespace gridfill
