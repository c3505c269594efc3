// Walks a JPEG's markers to the end of its main picture, which libjpeg only does by decoding it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace gridfill::codec {

// Encoders write about ten. Each costs a pass over the picture, however few bytes it has.
inline constexpr int kMaxJpegScans = 100;

inline constexpr std::string_view kJpegIccPrefix("ICC_PROFILE\0", 12);

struct JpegMarkers {
  int64_t picture_bytes = 0;  // Through the end marker.
  int scans = 0;
  int64_t last_scan_begin = 0;  // Of its entropy-coded data.
  int64_t last_scan_end = 0;
  int64_t entropy_bytes = 0;  // Of all scans, without stuffed bytes and restart markers.
  int64_t restarts = 0;
  // A baseline frame with 8-bit quantisation tables, only well-known segments with nothing between
  // them, and restart markers in order.
  bool orderly = true;
  int orientation = 1;
  std::string icc_profile;  // Of any colour space. Empty if a part is missing.
};

// Refuses a file that is past a limit, cut, or of a coding process that is not supported.
absl::StatusOr<JpegMarkers> ReadJpegMarkers(std::string_view file, int64_t max_pixels);

}  // namespace gridfill::codec
