# What the tests and the fuzzers share.
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(TIFF REQUIRED)
find_package(WebP CONFIG REQUIRED)
find_package(libavif CONFIG REQUIRED)

gridfill_library(gridfill_codec_samples
  SOURCES
    ${CMAKE_CURRENT_LIST_DIR}/random_jpegs.cc ${CMAKE_CURRENT_LIST_DIR}/samples.cc
    ${CMAKE_CURRENT_LIST_DIR}/jxl_writer.cc
    ${CMAKE_CURRENT_LIST_DIR}/writers.cc
  PUBLIC gridfill_codec JPEG::JPEG TIFF::TIFF avif ${LCMS2_LIBRARY}
  PRIVATE ${JXL_LIBRARY} ZLIB::ZLIB WebP::webp WebP::libwebpmux)

# The GPU's JPEG codec, run on the host.
gridfill_library(gridfill_jpeg_model
  SOURCES
    ${PROJECT_SOURCE_DIR}/tests/support/jpeg_model.cc
    ${PROJECT_SOURCE_DIR}/kernels/jpeg/decode/index_layout.cc
  PUBLIC gridfill_codec)

# The GPU's PNG decoder likewise, and files for it.
gridfill_library(gridfill_random_pngs
  SOURCES ${CMAKE_CURRENT_LIST_DIR}/random_pngs.cc ${PROJECT_SOURCE_DIR}/kernels/png/decode/model.cc
  PUBLIC gridfill_codec_samples
  PRIVATE ZLIB::ZLIB)
