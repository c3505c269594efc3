// Lays a filtered image over the original, where regions or a mask say so.
#pragma once

#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Extents are in pixels.
struct PaintParams {
  GRIDFILL_HD uint32_t WeightAt(int x, int y) const {
    return weights.data == nullptr ? 255 : weights.Row(y - weights_corner.y)[x - weights_corner.x];
  }

  ImageView output;
  // Both are laid out as the output, and either may be the output itself.
  const uint8_t* original;
  const uint8_t* filtered;
  // 8-bit grey: how much of the filtered pixel to take. Without data, all of it is taken.
  ImageView weights;
  Point weights_corner;  // the image pixel that the first weight belongs to
  Point origin;
};

// original + (filtered - original) * weight / 255, to the nearest level.
GRIDFILL_HD uint32_t Blend(uint32_t original, uint32_t filtered, uint32_t weight) {
  return (original * (255 - weight) + filtered * weight + 127) / 255;
}

// When painting in place, a weight of 0 writes nothing and one of 255 ignores the original. So
// shapes with hard edges that share a filtered image can overlap within one launch.
template <typename Type>
GRIDFILL_HD void PaintPixel(const PaintParams& p, int x, int y) {
  using Sample = typename Type::Sample;
  const uint32_t weight = p.WeightAt(x, y);
  if (weight == 0 && p.original == p.output.data) return;
  const int64_t offset_bytes =
      int64_t{y} * p.output.pitch_bytes + x * Type::kChannels * sizeof(Sample);
  const auto* original = reinterpret_cast<const Sample*>(p.original + offset_bytes);
  const auto* filtered = reinterpret_cast<const Sample*>(p.filtered + offset_bytes);
  Sample pixel[Type::kChannels];
  for (int c = 0; c < Type::kChannels; ++c) {
    pixel[c] = weight == 255 ? filtered[c] : Blend(original[c], filtered[c], weight);
  }
  for (int c = 0; c < Type::kChannels; ++c)
    reinterpret_cast<Sample*>(p.output.data + offset_bytes)[c] = pixel[c];
}

std::span<const Variant> PaintVariants();

}  // namespace gridfill
