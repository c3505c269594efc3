// What the GPU's decoder needs of a PNG, with all but the deflate stream already checked.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/cord.h"
#include "server/base/image.h"
#include "server/formats/png/chunks.h"

namespace gridfill::codec {

// The FileInfo::details of a still that the GPU can decode.
struct PngRows {
  // Nothing for 16 bits, interlace, or RGB with tRNS. `layout` is that of the decoded pixels.
  static std::optional<PngRows> Of(const PngChunks& chunks, const ImageLayout& layout);

  ImageLayout layout;  // grey bytes, if the rows hold indices
  int index_bits = 0;  // 0 if they hold pixels
};

struct PngStream {
  // Whether the first pixel has alpha that is 255. It inflates no more than that pixel.
  bool StartsOpaque() const;

  PngRows rows;
  absl::Cord deflated;  // without zlib's header and checksum
  uint32_t checksum;
  std::vector<uint32_t> colors;  // for each index: its channels, from the lowest byte up
};

// Nothing if the file has a fault, which Decode will name. It flattens `file`, and shares its
// bytes.
std::optional<PngStream> StreamOf(absl::Cord& file, const PngRows& rows);

}  // namespace gridfill::codec
