// The list of image formats. Each has a folder here that defines its Codec (see formats.h).
#pragma once

// A file goes to the first format that recognises it.
#define GRIDFILL_FOR_EACH_CODEC(X) \
  X(Jpeg)                          \
  X(Png)                           \
  X(Webp)                          \
  X(Tiff)                          \
  X(Bmp)                           \
  X(Gif)                           \
  X(Avif)

namespace gridfill {

enum class FileFormat {
#define GRIDFILL_ENUMERATOR(Name) k##Name,
  GRIDFILL_FOR_EACH_CODEC(GRIDFILL_ENUMERATOR)
#undef GRIDFILL_ENUMERATOR
};

}  // namespace gridfill
