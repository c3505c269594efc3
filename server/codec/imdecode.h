// OpenCV's decoder for BMP, which has no library of its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// Decodes a probed BMP to 8-bit GRAY, RGB or RGBA. OpenCV picks a decoder by content, so no
// other file may reach this. The first call turns OpenCV's log off, for the whole process.
absl::Status DecodeWithOpenCv(std::string_view file, const FileInfo& info, uint8_t* pixels);

}  // namespace gridfill::codec
