// What the GPU's decoder needs of a PNG, with all but the deflate stream already checked.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/base/image.h"

namespace gridfill::codec {

struct PngStream {
  ImageLayout layout;
  std::string deflated;  // without zlib's header and checksum
  uint32_t checksum;
};

// For a file whose FileInfo::details are QuickPng. Nothing if it has a fault, which Decode will
// name.
std::optional<PngStream> StreamOf(std::string_view file);

}  // namespace gridfill::codec
