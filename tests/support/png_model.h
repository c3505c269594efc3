// The GPU's PNG encoder, run on the host in the way of jpeg_model.h.
#pragma once

#include <cstdint>
#include <string>

#include "server/base/image.h"

namespace gridfill {

// The file for packed rows.
std::string ModelEncodePng(const ImageLayout& layout, const uint8_t* pixels);

}  // namespace gridfill
