// Makes JPEG XL files for the tests, with libjxl's encoder.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tests/codec/writers.h"

namespace gridfill {

struct JxlOptions {
  bool lossless = true;
  int orientation = 1;
  std::string_view profile;
  bool pq = false;
  std::string_view exif;  // from its TIFF header on; it is stored compressed
};

// With several frames, each lasts 40 ms.
std::string WriteJxl(std::span<const Picture> frames, const JxlOptions& options = {});

}  // namespace gridfill
