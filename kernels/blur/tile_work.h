// The work of the blur families that take one launch over tiles of whole pixels: running sums, and
// planes of bytes.
#pragma once

#include "kernels/blur/work.h"

namespace gridfill {

inline bool WorksInTiles(const BlurVariant& variant) {
  return variant.family >= BlurFamily::kRunning && variant.family <= BlurFamily::kPlanesDeep;
}

// These are as their namesakes in work.h, for such a variant.
bool TilesCanServe(const BlurVariant& variant, const BlurKind& kind);
int64_t TilesCostNs(const BlurVariant& variant, const BlurProblem& problem);
Rounds TilesRounds(const BlurVariant& variant, const BlurProblem& problem);

}  // namespace gridfill
