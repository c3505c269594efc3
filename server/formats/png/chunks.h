// Walks a PNG's chunks. libpng reaches those after the pixels only by decoding them, and drops
// profiles that viewers accept.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace gridfill::codec {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
// Starts the iTXt chunk that holds XMP: its keyword, no compression and no language.
inline constexpr std::string_view kPngXmpPrefix("XML:com.adobe.xmp\0\0\0\0\0", 22);

// Their bodies, which point into the file.
struct PngChunks {
  std::string_view header;
  std::string_view palette;
  std::string_view transparency;
  std::string_view exif;
  std::string_view xmp;
  std::string_view profile;  // Still named and compressed.
  std::string_view cicp;
  std::string_view srgb;
  std::string_view gamma;
  std::string_view chromaticities;
  std::string_view density;
  std::string_view animation;
  std::string_view all;  // Every chunk before IEND, with its framing.
};

struct PngChunk {
  std::string_view type;
  std::string_view body;
};

// Removes the first chunk of `rest`, which must be whole.
PngChunk TakeChunk(std::string_view& rest);
// A chunk with its framing.
std::string Chunk(std::string_view type, std::string_view body);

// Refuses a file that is past a limit or cut.
absl::StatusOr<PngChunks> ReadPngChunks(std::string_view file, int64_t max_pixels);

// Empty if the chunk is broken, or would inflate past the cap.
std::string InflateProfile(std::string_view chunk);
std::string ProfileChunk(std::string_view profile);

}  // namespace gridfill::codec
