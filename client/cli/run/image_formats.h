// Tells images from other files, by name and by content. Formats are named by their extensions, in
// lower case and without the dot.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

std::string Extension(const std::filesystem::path& path);

// UNSPECIFIED for a format that the server does not write.
v1::ImageFormat OutputFormat(std::string_view extension);

// Empty for UNSPECIFIED.
std::string ExtensionOf(v1::ImageFormat format);

bool IsImageExtension(std::string_view extension);

// Most of these files begin as a TIFF does, but hold sensor data that the server cannot develop.
bool IsCameraRawExtension(std::string_view extension);

inline constexpr size_t kSignatureBytes = 32;

// The format of a file that begins with these bytes, or nothing if it is not an image.
std::string_view FormatOfContent(std::string_view start);

}  // namespace gridfill
