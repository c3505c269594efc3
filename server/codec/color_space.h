// Brings a colour or an overlay into a picture's colour space.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "kernels/lay/lay.h"
#include "server/base/needs.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// As in FileInfo. It is sRGB if both are empty.
struct ColorSpace {
  bool is_srgb() const { return icc_profile.empty() && !hdr; }
  bool operator==(const ColorSpace&) const = default;

  std::string_view icc_profile;
  std::optional<Cicp> hdr;
};

// HDR is tone-mapped first. In an HDR space, white is as bright as paper, not as the sun.
absl::Status ConvertColors(const ColorSpace& from, const ColorSpace& to,
                           std::span<WidePixel> pixels, ShouldStop should_stop);
Needs ColorConversionNeeds(const ColorSpace& from, const ColorSpace& to, int64_t pixels);

}  // namespace gridfill::codec
