// Brings pixels that have an ICC profile into sRGB.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// An RGB profile that is only tone curves and a matrix, such as Display P3 or Adobe RGB.
struct MatrixProfile {
  // Each channel's curve at the ends of its equal segments, from 0 to 1.
  std::array<std::vector<float>, 3> to_linear;
  std::array<double, 9> matrix;  // from there to linear sRGB, row by row
  bool is_srgb = true;           // as nearly as a profile's numbers can say
};

// Nothing for any other profile.
std::optional<MatrixProfile> ReadMatrixProfile(std::string_view profile, int segments);

// sRGB's curve from linear light to samples, at the ends of equal segments.
std::vector<float> LinearToSrgb(int segments);

// Converts packed rows in place, from any profile that suits `layout`. One that lcms2 cannot use
// is ignored, as viewers do.
absl::Status ConvertToSrgb(std::string_view profile, const ImageLayout& layout, int64_t rows,
                           uint8_t* pixels, ShouldStop should_stop);

}  // namespace gridfill::codec
