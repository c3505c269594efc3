// Brings rows of any layout into one that an encoder takes.
#pragma once

#include <bit>
#include <cstdint>

#include "server/base/image.h"

namespace gridfill::codec {

static_assert(std::endian::native == std::endian::little,
              "the libraries' native 16-bit samples are used as little-endian ones");

// Scales a 16-bit sample to the nearest 8-bit one.
inline uint8_t To8Bits(uint32_t sample) { return (sample + 128) / 257; }

// Converts one row of `layout` to 8-bit `format`. If that has no alpha, transparency is laid over
// white. It may be grey only if `layout` is. `out` may be `row` if their pixels have one size.
void ConvertRow(const ImageLayout& layout, const uint8_t* row, PixelFormat format, uint8_t* out);

}  // namespace gridfill::codec
