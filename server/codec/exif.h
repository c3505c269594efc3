// What every request reads from EXIF.
#pragma once

#include <string_view>

#include "server/codec/codec.h"

namespace gridfill::codec {

inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

// Sets the orientation. Where `info` has none, it also sets the density, and the profile if a
// camera has marked the picture as Adobe RGB. Broken tags are ignored. The block may start with
// kExifPrefix.
void ApplyExif(std::string_view exif, FileInfo& info);

}  // namespace gridfill::codec
