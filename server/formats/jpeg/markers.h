// Walks a JPEG's markers, for its metadata and for what libjpeg would find out only by decoding it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace gridfill::codec {

// Encoders write about ten. Each costs a pass over the picture, however few bytes it has.
inline constexpr int kMaxJpegScans = 100;

inline constexpr std::string_view kJpegIccPrefix("ICC_PROFILE\0", 12);

inline constexpr std::string_view kJpegXmpPrefix("http://ns.adobe.com/xap/1.0/\0", 29);

struct JpegMarkers {
  std::string_view exif;  // These two point into the file.
  std::string_view xmp;
  std::string icc_profile;  // Of any colour space. Empty if a part is missing.
};

// Reads no further than the first scan's header. Refuses a file that is past a limit, is cut before
// that, or is of a coding process that is not supported.
absl::StatusOr<JpegMarkers> ReadJpegMarkers(std::string_view file, int64_t max_pixels);

// The size of the rest of the file from the marker that ends its scans, or 0 if they run to the end
// of the file. Refuses a file with too many scans, or with none for some component.
absl::StatusOr<size_t> BytesAfterScans(std::string_view file, bool several_scans);

}  // namespace gridfill::codec
