// Writes GIFs.
#pragma once

#include <string_view>

#include "server/codec/codec.h"

namespace gridfill::codec {

// The names of two application extensions.
inline constexpr std::string_view kGifLoopName = "NETSCAPE2.0";
inline constexpr std::string_view kGifProfileName = "ICCRGBG1012";

// Each frame gets a palette of its own. A pixel that is less than half opaque becomes transparent.
absl::StatusOr<absl::Cord> EncodeGif(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill::codec
