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
};

// Refuses a file that is past a limit, cut or animated.
absl::StatusOr<PngChunks> ReadPngChunks(std::string_view file, int64_t max_pixels);

// Empty if the chunk is broken, or would inflate past the cap.
std::string InflateProfile(std::string_view chunk);
std::string ProfileChunk(std::string_view profile);

}  // namespace gridfill::codec
