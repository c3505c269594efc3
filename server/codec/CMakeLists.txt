find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(TIFF 4.6.1 REQUIRED)
find_package(WebP CONFIG REQUIRED)
find_package(libavif 1.3 CONFIG REQUIRED)
find_package(OpenCV 4.13 REQUIRED COMPONENTS core imgcodecs)
find_package(pugixml CONFIG REQUIRED)
find_package(libdeflate CONFIG REQUIRED)
find_package(libheif CONFIG REQUIRED)
# These ship no CMake package.
find_library(GIF_LIBRARY gif REQUIRED)
find_library(JXL_LIBRARY jxl REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_library(LCMS2_LIBRARY lcms2 REQUIRED)

# Each format's host codec is part of this library, which needs no CUDA.
file(GLOB sources CONFIGURE_DEPENDS *.cc ../formats/*/*.cc)
gridfill_library(gridfill_codec
  SOURCES ${sources}
  PUBLIC gridfill_base absl::function_ref
  PRIVATE
    absl::check JPEG::JPEG PNG::PNG ZLIB::ZLIB TIFF::TIFF WebP::webp WebP::webpdemux avif
    absl::flat_hash_map heif libdeflate::libdeflate_shared ${GIF_LIBRARY} ${JXL_LIBRARY}
    opencv_core opencv_imgcodecs pugixml::pugixml ${EXIF_LIBRARY} ${LCMS2_LIBRARY})
# Its row filters are written to be vectorised, which GCC does in earnest only at -O3.
if(NOT GRIDFILL_SANITIZE)
  set_source_files_properties(../formats/png/quick.cc PROPERTIES COMPILE_OPTIONS -O3)
endif()
