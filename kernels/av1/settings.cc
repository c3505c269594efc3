// What a picture's size and quality decide before any pixel is seen.
#include <algorithm>
#include <cmath>

#include "kernels/av1/memory.h"

namespace gridfill::av1 {
namespace {

constexpr double kOctavesPerClass = 0.12;
constexpr double kFilterLevelPerStep = 0.06;
constexpr int kCdefStrength = 1 << 2 | 2;  // primary, and secondary

// The quantiser's step that people expect of a quality, from how libavif's files look.
// The quantiser matrices soften fine detail, so the best qualities get a little more.
double StepFor(int quality) {
  return kTables.ac_steps[std::max((100 - quality) * 255 / 100, 1)] *
         (0.78 - 0.012 * std::max(quality - 75, 0));
}

// The index from `first` on, in strides of `stride`, whose step is nearest.
int IndexOf(double step, int first = 1, int stride = 1) {
  int best = first;
  for (int i = first; i < 256; i += stride)
    best =
        std::abs(kTables.ac_steps[i] - step) < std::abs(kTables.ac_steps[best] - step) ? i : best;
  return best;
}

// The least number of halvings that bring `count` down to `most`.
int Halvings(int count, int most) { return BitWidth(CeilDiv(count, most) - 1); }

}  // namespace

Settings ChooseSettings(int quality, bool thorough) {
  const double step = StepFor(quality);
  const int index = IndexOf(step), stride = 1 << kIndexDeltaBits;
  Settings settings = {
      .index = static_cast<uint8_t>(index),
      .filter_level = static_cast<uint8_t>(std::min(kFilterLevelPerStep * step, 63.0)),
      .cdef_strength = kCdefStrength,
      .thorough = thorough};
  for (int i = 0; i < kActivityClasses; ++i)
    settings.indices[i] = IndexOf(step * std::exp2(kOctavesPerClass * (i - kActivityClasses / 2.0)),
                                  (index - 1) % stride + 1, stride);
  return settings;
}

Geometry Geometry::Of(Extent size) {
  constexpr int kMaxTileWidth = 4096 / kSuperblockPixels,
                kMaxTileArea = kMaxTileWidth * 2304 / kSuperblockPixels;
  const Extent all = {CeilDiv(size.width, kSuperblockPixels),
                      CeilDiv(size.height, kSuperblockPixels)};
  const int columns_log2 = Halvings(all.width, kMaxTileWidth),
            tile_width = CeilDiv(all.width, 1 << columns_log2);
  const int rows_log2 = std::max(Halvings(all.height, kMaxTileArea / tile_width),
                                 Halvings(all.width * all.height, kMaxTileArea) - columns_log2);
  return {{RoundUp(size.width, 8), RoundUp(size.height, 8)},
          all,
          {tile_width, CeilDiv(all.height, 1 << rows_log2)},
          {columns_log2, rows_log2}};
}

int64_t ScratchBytes(const Params& params) { return Memory(params).scratch_bytes(); }

// It holds a level for every sample, so nothing can overflow.
int64_t OutputBytes(const Params& params) {
  const Extent padded = params.geometry.padded;
  return Memory(params).blocks_bytes() +
         int64_t{sizeof(int16_t)} * padded.width * padded.height * 3 / 2;
}

}  // namespace gridfill::av1
