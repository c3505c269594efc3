// Writes PNGs.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill::codec
