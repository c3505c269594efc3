// Lays one image over another, or over a colour, between any two pixel formats. It is all integers,
// so the host and the GPU give the same bytes.
#pragma once

#include <cstdint>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

// Any pixel, as 16-bit RGBA. Alpha is not premultiplied.
struct WidePixel {
  static constexpr uint32_t kFull = 65535;

  // `row` has the channels and the depth of `image`.
  GRIDFILL_HD static WidePixel Load(const ImageView& image, bool blue_first, const uint8_t* row,
                                    int x) {
    WidePixel pixel;
    WithPixelType(image, [&](auto type) {
      using Sample = typename decltype(type)::Sample;
      constexpr int kChannels = decltype(type)::kChannels, kStep = kChannels >= 3;
      const auto at = [in = reinterpret_cast<const Sample*>(row) + x * kChannels](int channel) {
        return static_cast<uint16_t>(in[channel] * (sizeof(Sample) == 1 ? 257 : 1));
      };
      pixel = {at(0), at(kStep), at(2 * kStep),
               kChannels % 2 == 0 ? at(kChannels - 1) : uint16_t{kFull}};
    });
    return blue_first ? pixel.Swapped() : pixel;
  }

  // A grey image gets the luma. One without alpha gets the colour alone.
  GRIDFILL_HD void Store(const ImageView& image, bool blue_first, uint8_t* row, int x) const {
    const WidePixel pixel = blue_first ? Swapped() : *this;
    WithPixelType(image, [&](auto type) {
      using Sample = typename decltype(type)::Sample;
      constexpr int kChannels = decltype(type)::kChannels;
      const auto put = [out = reinterpret_cast<Sample*>(row) + x * kChannels](int channel,
                                                                              uint32_t value) {
        out[channel] = sizeof(Sample) == 1 ? (value + 128) / 257 : value;
      };
      if constexpr (kChannels >= 3) {
        put(0, pixel.red), put(1, pixel.green), put(2, pixel.blue);
      } else {
        put(0, (299U * pixel.red + 587U * pixel.green + 114U * pixel.blue + 500) / 1000);
      }
      if constexpr (kChannels % 2 == 0) put(kChannels - 1, pixel.alpha);
    });
  }

  GRIDFILL_HD static uint16_t Times(uint32_t a, uint32_t b) { return (a * b + kFull / 2) / kFull; }

  GRIDFILL_HD WidePixel Over(WidePixel under) const {
    // Dividing by a constant is much quicker, and most pictures are opaque.
    if (under.alpha == kFull) return Mixed(under, kFull - alpha, kFull);
    const uint32_t below = Times(under.alpha, kFull - alpha);
    return below == 0 ? *this : Mixed(under, below, alpha + below);
  }

  // `below` is the weight of `under`, and `total` the sum of both weights.
  GRIDFILL_HD WidePixel Mixed(WidePixel under, uint32_t below, uint32_t total) const {
    const auto mix = [&](uint32_t own, uint32_t other) -> uint16_t {
      return (own * alpha + other * below + total / 2) / total;
    };
    return {mix(red, under.red), mix(green, under.green), mix(blue, under.blue),
            static_cast<uint16_t>(total)};
  }

  GRIDFILL_HD WidePixel Swapped() const { return {blue, green, red, alpha}; }

  uint16_t red, green, blue, alpha;
};

// Extents are in pixels of `over`.
struct LayParams {
  ImageView over;
  ImageView output;
  Point corner;     // the output pixel that gets the first of `over`
  WidePixel color;  // what lies under it, unless `in_place`
  uint16_t opacity = WidePixel::kFull;
  bool in_place = false;
  bool over_blue_first = false;
  bool output_blue_first = false;
  Point origin;
};

GRIDFILL_HD void LayPixel(const LayParams& p, int x, int y) {
  WidePixel over = WidePixel::Load(p.over, p.over_blue_first, p.over.Row(y), x);
  over.alpha = WidePixel::Times(over.alpha, p.opacity);
  if (p.in_place && over.alpha == 0) return;
  uint8_t* row = p.output.Row(p.corner.y + y);
  x += p.corner.x;
  over.Over(p.in_place ? WidePixel::Load(p.output, p.output_blue_first, row, x) : p.color)
      .Store(p.output, p.output_blue_first, row, x);
}

const Variant& LayVariant();

// For a watermark on a photo: 8-bit RGBA, in place over three 8-bit channels. It gives the bytes of
// LayPixel, but moves whole words. Its extents are in groups of four pixels of the output's rows,
// from the group that holds the corner.
const Variant& LayQuadsVariant();

}  // namespace gridfill
