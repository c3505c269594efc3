// Makes ICC profiles for colours that a file describes without one. Equal descriptions give equal
// bytes. Each profile is RGB or grey as the layout is, and empty for sRGB or for nonsense.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "server/codec/codec.h"

namespace gridfill::codec {

// x and y of red, green, blue and white.
using Chromaticities = std::array<float, 8>;

// Linear light is a sample to the power of `exponent`. What is not given is as in sRGB.
std::string ProfileOf(const ImageLayout& layout, std::optional<double> exponent,
                      const std::optional<Chromaticities>& chromaticities);

Chromaticities ChromaticitiesOf(Cicp cicp);

// Converting from this profile tone-maps PQ or HLG.
std::string ToneMappingProfile(const ImageLayout& layout, Cicp hdr);

// Replaces the profile, and sets `hdr` for PQ and HLG.
void SetColorSpace(Cicp cicp, FileInfo& info);

const std::string& AdobeRgbProfile();

// An RGB profile under which R = G = B looks as that value does under `gray_profile`.
// Empty if its tone curve cannot be read.
std::string RgbProfileFromGray(std::string_view gray_profile);

}  // namespace gridfill::codec
