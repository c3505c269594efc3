// Decodes still WebPs, through libwebp.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

absl::Status DecodeStillWebp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                             ShouldStop should_stop);

// The FileInfo::details of a lossy still without alpha.
struct PlanarWebp {};

// Such a picture's planes as one grey image: Y, with U and V side by side below it.
ImageLayout WebpPlanesLayout(Extent size);
// Writes packed rows of that layout.
absl::Status DecodeWebpPlanes(std::string_view file, Extent size, uint8_t* planes,
                              ShouldStop should_stop);

// `code` is a VP8StatusCode.
absl::Status WebpDecodeFailure(int code);

}  // namespace gridfill::codec
