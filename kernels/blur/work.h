// Turns a blur into work items.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/blur/filter.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/image_view.h"

namespace gridfill {

// What decides which variants can serve a blur.
struct BlurKind {
  int radius_x = 0;
  int radius_y = 0;
  int channels = 0;
  int sample_bytes = 1;
  int weights = 0;  // one each for alpha and a mask
  uint32_t sum_x = 256;
  uint32_t sum_y = 256;
  bool box = false;
  bool weighs_centre = true;
};

BlurKind KindOf(const Filter& filter, int channels, int sample_bytes, int weights);

bool CanServe(const BlurVariant& variant, const BlurKind& kind);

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

  BlurKind kind() const {
    return KindOf(filter, input.channels, input.sample_bytes, int{weigh_by_alpha} + int{masked});
  }
};

// The most scratch memory that any blur takes.
inline constexpr int64_t kMaxBlurScratchBytes = int64_t{64} << 20;

int64_t BlurScratchBytes(const BlurVariant& variant, const BlurProblem& problem);

// Cut into bands of about kBandCostNs at most.
Rounds BlurRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch);
// Close to the sum of those items' costs, and much quicker to find.
int64_t BlurCostNs(const BlurVariant& variant, const BlurProblem& problem);

}  // namespace gridfill
