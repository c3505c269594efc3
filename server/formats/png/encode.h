// Writes PNGs.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop);

// The still PNG whose rows, filtered and deflated, are `data`.
absl::StatusOr<absl::Cord> AroundImageData(const ImageLayout& layout, const absl::Cord& data,
                                           const EncodeOptions& options);

}  // namespace gridfill::codec
