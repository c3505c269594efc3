// Turns a blur into work items.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/blur/filter.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/image_view.h"

namespace gridfill {

struct BlurProblem {
  Filter filter;
  ImageView input;
  uint8_t* output = nullptr;  // laid out as the input, and apart from it
  ImageView mask;
  bool masked = false;  // it is known before the mask has memory
  bool weigh_by_alpha = false;
  // The parts to compute. They start, and end unless at the image's edge, on multiples of 16 pixels
  // across.
  std::vector<Rect> rects;
};

// It looks at neither the memory nor the parts.
bool CanServe(const BlurVariant& variant, const BlurProblem& problem);

// The most scratch memory that any blur takes. It holds the shortest band of the widest image.
inline constexpr int64_t kMaxBlurScratchBytes = int64_t{80} << 20;

int64_t BlurScratchBytes(const BlurVariant& variant, const BlurProblem& problem);

// Cut into bands of about kBandCostNs at most.
Rounds BlurRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch);
// Close to the sum of those items' costs, and much quicker to find.
int64_t BlurCostNs(const BlurVariant& variant, const BlurProblem& problem);

}  // namespace gridfill
