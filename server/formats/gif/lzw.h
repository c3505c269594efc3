// Unpacks a GIF frame's indices. giflib's decoder follows a link for each pixel. This one copies
// all of a code's pixels from where they appeared before, which is several times as quick.
#pragma once

#include <cstdint>
#include <string>

#include "server/codec/codec.h"

namespace gridfill::codec {

// `stream` is the frame's blocks, joined, and `index_bits` is from 0 to 8. Returns `pixels`
// indices, or fewer if an end code comes early.
absl::StatusOr<std::string> DecodeLzw(std::string stream, int index_bits, uint32_t pixels,
                                      ShouldStop should_stop);

}  // namespace gridfill::codec
