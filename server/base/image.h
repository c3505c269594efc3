// How pixels are laid out, wherever they live.
#pragma once

#include <cstdint>

#include "kernels/grid/image_view.h"

namespace gridfill {

inline constexpr int kMaxImageSide = 65535;

enum class PixelFormat { kGray, kGrayAlpha, kRgb, kRgba, kBgr, kBgra };

inline PixelFormat FormatOf(bool color, bool alpha) {
  if (color) return alpha ? PixelFormat::kRgba : PixelFormat::kRgb;
  return alpha ? PixelFormat::kGrayAlpha : PixelFormat::kGray;
}

struct ImageLayout {
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kGray;
  int sample_bytes = 1;  // 1, or 2 for little-endian 16-bit samples

  int channels() const {
    constexpr int kChannels[] = {1, 2, 3, 4, 3, 4};
    return kChannels[static_cast<int>(format)];
  }
  // Alpha is the last channel, and is not premultiplied.
  bool has_alpha() const { return channels() % 2 == 0; }
  bool blue_first() const { return format == PixelFormat::kBgr || format == PixelFormat::kBgra; }
  int pixel_bytes() const { return channels() * sample_bytes; }
  int64_t pixels() const { return int64_t{width} * height; }
  int64_t row_bytes() const { return int64_t{width} * pixel_bytes(); }
  int64_t size_bytes() const { return row_bytes() * height; }

  Extent size() const { return {width, height}; }
  ImageLayout WithSize(Extent size) const {
    return {size.width, size.height, format, sample_bytes};
  }
  // A back end pads its rows, so that each starts at a multiple of kRowAlignmentBytes.
  int64_t padded_bytes() const { return PitchBytes(row_bytes()) * height; }
  // Padded rows at `data`.
  ImageView ViewAt(uint8_t* data) const {
    return {data,
            width,
            height,
            static_cast<int>(PitchBytes(row_bytes())),
            static_cast<int16_t>(channels()),
            static_cast<int16_t>(sample_bytes)};
  }
  bool operator==(const ImageLayout&) const = default;
};

}  // namespace gridfill
