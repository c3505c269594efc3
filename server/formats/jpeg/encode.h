// Encodes JPEGs on the host.
#pragma once

#include "absl/functional/function_ref.h"
#include "server/codec/codec.h"
#include "server/formats/jpeg/session.h"

namespace gridfill::codec {

// Changes libjpeg's default settings. An error may leave it by longjmp.
using JpegSettings = absl::FunctionRef<void(jpeg_compress_struct&)>;

// Encodes a rectangle of an image that is given as for Encode. These two write no metadata.
absl::StatusOr<absl::Cord> EncodeJpegPart(const ImageLayout& layout, const uint8_t* pixels,
                                          Rect part, JpegSettings settings, ShouldStop should_stop);
absl::StatusOr<absl::Cord> EncodeJpeg(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop);

// Creates the writer's codec, for RGB or grey rows and with libjpeg's defaults. Call it within Run.
void StartWriter(JpegWriter& writer, const ImageLayout& layout, JpegDestination& destination);

}  // namespace gridfill::codec
