// The list of image formats. Each has a folder in server/formats that defines its Codec.
#pragma once

#include <bitset>

// A file goes to the first format that recognises it.
#define GRIDFILL_FOR_EACH_CODEC(X) \
  X(Jpeg)                          \
  X(Png)                           \
  X(Webp)                          \
  X(Tiff)                          \
  X(Bmp)                           \
  X(Gif)                           \
  X(Avif)                          \
  X(Heic)                          \
  X(Jxl)

namespace gridfill {

enum class FileFormat {
#define GRIDFILL_ENUMERATOR(Name) k##Name,
  GRIDFILL_FOR_EACH_CODEC(GRIDFILL_ENUMERATOR)
#undef GRIDFILL_ENUMERATOR
};

#define GRIDFILL_FORMAT(Name) FileFormat::k##Name,
inline constexpr FileFormat kFormats[] = {GRIDFILL_FOR_EACH_CODEC(GRIDFILL_FORMAT)};
#undef GRIDFILL_FORMAT

// A flag for each FileFormat.
using FormatSet = std::bitset<32>;

// The only HEIC decoder without GPL code has published vulnerabilities, so it runs only on request.
inline constexpr FormatSet kDefaultFormats = ~(1U << static_cast<int>(FileFormat::kHeic));

}  // namespace gridfill
