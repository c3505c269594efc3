// A quicker decoder than libpng for the commonest PNGs: 8 bits with no palette, tRNS or interlace.
// It inflates the whole picture in one call, so it leaves very large ones alone too.
#pragma once

#include <cstdint>

#include "server/base/image.h"
#include "server/codec/png/chunks.h"

namespace gridfill::codec {

// Returns false for any other file, and at any doubt. libpng then decodes it or names the fault.
bool DecodeQuickly(const PngChunks& chunks, const ImageLayout& layout, uint8_t* pixels);

// The most that it holds.
int64_t QuickScratchBytes(const PngChunks& chunks, const ImageLayout& layout);

}  // namespace gridfill::codec
