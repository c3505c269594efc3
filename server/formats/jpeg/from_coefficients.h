// Has libjpeg-turbo code the coefficients that the GPU has made.
#pragma once

#include "kernels/jpeg/coefficients.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// The file that Encode gives with `options.preserve`. `frame` has the source's sampling.
absl::StatusOr<absl::Cord> CodeLikeSource(const JpegFrame& frame, const Coefficients& coefficients,
                                          const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill::codec
