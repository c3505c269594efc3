// The one thing that every request reads from EXIF.
#pragma once

#include <string_view>

namespace gridfill::codec {

inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

// Returns 1..8, and 1 if the tag is absent or broken. The block may start with kExifPrefix.
int ExifOrientation(std::string_view exif);

}  // namespace gridfill::codec
