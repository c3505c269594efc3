// Decodes JPEGs on the host, and says what their headers hold for the GPU.
#pragma once

#include <span>

#include "kernels/jpeg/tables.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// FileInfo::details.
struct JpegDetails {
  // Set for a file of one scan that the GPU decodes. The header has been checked, but not the scan.
  std::optional<JpegScan> scan;
  // For any other file, one word for what makes it unusual, such as "progressive".
  std::string_view unusual;
};

inline const JpegDetails& JpegDetailsOf(const FileInfo& info) {
  return std::any_cast<const JpegDetails&>(info.details);
}

absl::Status DecodeJpegParts(std::string_view file, const FileInfo& info,
                             std::span<const Rect> parts, uint8_t* pixels, ShouldStop should_stop);

}  // namespace gridfill::codec
