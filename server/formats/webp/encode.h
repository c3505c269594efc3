// Writes WebP on the host, through libwebp.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

decltype(Encode) EncodeWebp;
decltype(EncodeNeeds) WebpEncodingNeeds;

// The body of an ALPH chunk for packed rows of alpha, without loss. It is empty if all are opaque.
absl::StatusOr<absl::Cord> EncodeWebpAlpha(Extent size, const uint8_t* alpha,
                                           ShouldStop should_stop);
// What that takes for each frame in turn, and their results.
Needs WebpAlphaNeeds(Extent size, int frames);

}  // namespace gridfill::codec
