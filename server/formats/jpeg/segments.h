// Writes the parts of a JPEG around its scan.
#pragma once

#include "absl/strings/cord.h"
#include "kernels/jpeg/tables.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// The file that libjpeg would write around this scan, with no metadata. The divisors are at most
// 255.
absl::Cord AroundScan(const JpegFrame& frame, const Quantization& quantization,
                      const EncoderHuffmanTables& huffman, absl::Cord scan);

// Adds the options' density, EXIF, XMP and profile.
absl::Cord WithMetadata(const absl::Cord& jpeg, const EncodeOptions& options);

}  // namespace gridfill::codec
