// Saves a result as its source JPEG was saved, on the host.
#pragma once

#include <optional>

#include "server/formats/jpeg/session.h"

namespace gridfill::codec {

// Nothing for a file that libjpeg could not write the like of from RGB or grey pixels. `header` is
// as jpeg_read_header left it.
std::optional<CodingUnit> PreservableUnit(const jpeg_decompress_struct& header);

// Encode, for options with `preserve`. It writes no metadata.
absl::StatusOr<absl::Cord> EncodeLikeSource(const ImageLayout& layout, const uint8_t* pixels,
                                            const EncodeOptions& options, ShouldStop should_stop);

// Gives `codec` the source's colour space, sampling, quantisation and way of coding.
void CopyCoding(const jpeg_decompress_struct& source, jpeg_compress_struct& codec);

}  // namespace gridfill::codec
