find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
# lcms2 ships no CMake package.
find_library(LCMS2_LIBRARY lcms2 REQUIRED)

gridfill_library(gridfill_codec
  SOURCES codec.cc exif.cc formats.cc icc.cc jpeg.cc jpeg_markers.cc jpeg_plain.cc png.cc rows.cc
  PUBLIC gridfill_base absl::function_ref
  PRIVATE JPEG::JPEG PNG::PNG ZLIB::ZLIB ${LCMS2_LIBRARY})
