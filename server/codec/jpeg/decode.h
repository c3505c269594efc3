// Decodes JPEGs on the host.
#pragma once

#include <span>

#include "server/codec/codec.h"

namespace gridfill::codec {

// As Decode, but it writes only the rows that `parts` lie in, and may not notice a fault below
// them.
absl::Status DecodeJpegParts(std::string_view file, const FileInfo& info,
                             std::span<const Rect> parts, uint8_t* pixels, ShouldStop should_stop);

}  // namespace gridfill::codec
