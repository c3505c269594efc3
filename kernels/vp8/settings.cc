// What a picture's size and quality decide before any pixel is seen.
#include <algorithm>
#include <cmath>

#include "kernels/vp8/encode.h"
#include "kernels/vp8/pack.h"

namespace gridfill::vp8 {
namespace {

// Past this, the first partition has no bits to spare for a map of segments.
constexpr int kMostSegmentedMacroblocks = 250'000;
constexpr double kOctavesPerSegment = 0.33;
constexpr double kFilterLevelPerStep = 0.25;

// The quantiser's step that people expect of a quality, from how libwebp's files look.
double StepFor(int quality) {
  const double q = quality / 100.0;
  const double index = 127 * (1 - std::cbrt(q < 0.75 ? q * 2 / 3 : 2 * q - 1));
  const int below = std::min(static_cast<int>(index), 126);
  return std::lerp(kTables.ac_steps[below], kTables.ac_steps[below + 1], index - below) * 1.05;
}

int IndexOf(double step) {
  const auto* nearest =
      std::ranges::min_element(kTables.ac_steps, {}, [&](int own) { return std::abs(own - step); });
  return static_cast<int>(nearest - kTables.ac_steps);
}

}  // namespace

Settings ChooseSettings(Extent size, int quality, bool thorough) {
  const int macroblocks = CeilDiv(size.width, 16) * CeilDiv(size.height, 16);
  const double step = StepFor(quality);
  Settings settings = {.segmented = quality < 100 && macroblocks <= kMostSegmentedMacroblocks,
                       .thorough = thorough};
  for (int i = 0; i < kSegments; ++i) {
    const double own = step * (settings.segmented ? std::exp2(kOctavesPerSegment * (i - 2)) : 1);
    settings.quantizers[i] = IndexOf(own);
    settings.filter_levels[i] = std::clamp(static_cast<int>(kFilterLevelPerStep * own), 0, 63);
  }
  // It covers the error that a flat block's luma and chroma can be left with.
  settings.overshoot_levels = std::min(2 + kTables.dc_steps[settings.quantizers[0]] / 8, 16);

  // A photo takes up to two decisions a pixel at the usual qualities. The fixed part is for the
  // header, and lets a small picture hold anything.
  const int64_t per_pixel = quality <= 80 ? 4 : 6;
  const int64_t decisions = 256 * per_pixel * macroblocks +
                            std::min(16'384 + 8192 * int64_t{macroblocks}, int64_t{1} << 18);
  settings.room_slices = static_cast<int>(CeilDiv<int64_t>(decisions, kSliceDecisions));
  return settings;
}

int64_t ScratchBytes(const Params& params) { return Memory(params).size_bytes(); }

int64_t OutputBytes(const Params& params) {
  const ImageView& input = params.input;
  return int64_t{sizeof(OutputHeader)} + Pack::kTagBytes +
         int64_t{4} * Memory(params).word_count() +
         (input.channels % 2 == 0 || params.animated ? int64_t{input.width} * input.height : 0);
}

}  // namespace gridfill::vp8
