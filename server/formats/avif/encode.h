// Writes AVIFs.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

// The code points that a file with these options is marked with.
Cicp AvifColors(const EncodeOptions& options);

// 16-bit samples are saved as 10 bits, which is the most that all viewers show.
absl::StatusOr<absl::Cord> EncodeAvif(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill::codec
