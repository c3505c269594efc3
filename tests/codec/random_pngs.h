// Seeded PNGs of every kind that the GPU decodes, and that decoder's code run on the host.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/codec/writers.h"

namespace gridfill {

// Each row gets a random filter. The picture has 8 bits, and is not BGR.
std::string FilteredRows(const Picture& picture, std::mt19937& random);
// A zlib stream whose level and strategy change `parts` times, so it has every kind of block.
std::string RandomStream(std::string_view bytes, int parts, std::mt19937& random);
std::string PngAround(const ImageLayout& layout, std::string_view stream);
// Grey or with a palette, of 1 to 8 bits. The palette may lack some indices, and there may be two
// tRNS chunks or one that is too long.
std::string RandomIndexedPng(Extent size, std::mt19937& random);

struct ModelledPng {
  uint64_t report;
  std::vector<uint8_t> pixels;  // or packed indices
};
// Nothing if the host would not hand the file to the GPU.
std::optional<ModelledPng> ModelDecodePng(std::string_view file);

}  // namespace gridfill
