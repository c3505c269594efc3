# The generated files, for the tests and for the fuzzer's seeds.
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(TIFF REQUIRED)
find_package(WebP CONFIG REQUIRED)
find_package(libavif CONFIG REQUIRED)

gridfill_library(gridfill_codec_samples
  SOURCES ${CMAKE_CURRENT_LIST_DIR}/samples.cc ${CMAKE_CURRENT_LIST_DIR}/writers.cc
  PUBLIC gridfill_codec JPEG::JPEG TIFF::TIFF avif ${LCMS2_LIBRARY}
  PRIVATE ZLIB::ZLIB WebP::webp WebP::libwebpmux)
