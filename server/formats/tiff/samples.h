// What a TIFF's stored samples mean, and how they become pixels.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/image.h"
#include "server/codec/icc.h"
#include "server/formats/tiff/file.h"

namespace gridfill::codec {

struct TiffSamples {
  // kByLibtiff is YCbCr, which only libtiff's 8-bit RGBA interface converts.
  enum Color { kGray, kInvertedGray, kPalette, kRgb, kCmyk, kLab, kByLibtiff };

  ImageLayout layout;  // Of the decoded picture.
  Color color = kGray;
  int bits = 8;
  int per_pixel = 1;
  int planes = 1;  // 1, or `per_pixel`.
  bool premultiplied = false;

  // Alpha, if there is any, is the sample after these.
  int color_samples() const { return color == kCmyk ? 4 : color == kRgb || color == kLab ? 3 : 1; }
};

// Refuses a kind that is not supported. Has libtiff's JPEG decoder, if it is in use, deliver RGB.
absl::StatusOr<TiffSamples> ReadTiffSamples(TiffFile& file);

// For every colour but kByLibtiff.
class TiffRowConverter {
 public:
  TiffRowConverter(const TiffFile& file, const TiffSamples& samples);

  // `planes` has the start of the same row in each plane.
  void Convert(std::span<const uint8_t* const> planes, int pixels, uint8_t* out);

 private:
  void Unpack(std::span<const uint8_t* const> planes, int sample, int pixels, uint16_t* out,
              int step) const;

  const TiffSamples samples_;
  std::vector<std::array<uint16_t, 3>> palette_;
  std::optional<RgbConverter> to_rgb_;
  std::vector<uint16_t> stored_;
  std::vector<uint16_t> rgb_;
  std::vector<uint16_t> alpha_;
};

}  // namespace gridfill::codec
