// Quicker than libpng, for the commonest PNGs: 8 bits with no palette, tRNS or interlace.
// libdeflate takes a whole picture in one call, so very large ones are left to libpng too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "server/base/image.h"
#include "server/formats/png/chunks.h"

namespace gridfill::codec {

bool IsQuickKind(const PngChunks& chunks, const ImageLayout& layout);

// Hands `take` the zlib stream, one IDAT chunk at a time. False if a chunk's checksum is wrong.
bool ReadData(const PngChunks& chunks, absl::FunctionRef<void(std::string_view)> take);

// Returns false for any other file, and at any doubt. libpng then decodes it or names the fault.
bool DecodeQuickly(const PngChunks& chunks, const ImageLayout& layout, uint8_t* pixels);

// The most that it holds.
int64_t QuickScratchBytes(const PngChunks& chunks, const ImageLayout& layout);

bool CanDeflateQuickly(const ImageLayout& layout);

// The body of an IDAT chunk, at libdeflate's `level`. With `filters`, each row gets the best of the
// three that are quick to try.
std::string DeflateQuickly(const ImageLayout& layout, const uint8_t* pixels, int64_t stride_bytes,
                           bool filters, int level);

}  // namespace gridfill::codec
