# A project of its own, because libFuzzer needs Clang. tests/fuzz/run builds it.
#
# A target NAME is NAME_fuzzer.cc and one gridfill_fuzzer call below. It may also have NAME.dict,
# and a program NAME_seeds.cc that writes starting inputs into the folder that it is given.
cmake_minimum_required(VERSION 3.28)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(gridfill_fuzz LANGUAGES C CXX)

# The shared functions take this for the root of include paths.
get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)
set(GRIDFILL_SANITIZE address,undefined,fuzzer-no-link)
include(${PROJECT_SOURCE_DIR}/cmake/Targets.cmake)
# The prebuilt Abseil has GCC's names for its templates.
add_compile_options(-fclang-abi-compat=17)

find_package(absl REQUIRED)
add_subdirectory(${PROJECT_SOURCE_DIR}/server/base base)
add_subdirectory(${PROJECT_SOURCE_DIR}/server/codec codec)

# gridfill_fuzzer(NAME [SOURCES file...] PRIVATE library...)
function(gridfill_fuzzer name)
  gridfill_program(${name}_fuzzer SOURCES ${name}_fuzzer.cc ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

gridfill_fuzzer(npy SOURCES ${PROJECT_SOURCE_DIR}/client/cli/npy.cc PRIVATE gridfill_base)
gridfill_fuzzer(codec PRIVATE gridfill_codec)
include(../codec/Samples.cmake)
gridfill_program(codec_seeds SOURCES codec_seeds.cc PRIVATE gridfill_codec_samples)
gridfill_fuzzer(jpeg PRIVATE gridfill_jpeg_model absl::check)
gridfill_program(jpeg_seeds SOURCES jpeg_seeds.cc PRIVATE gridfill_codec_samples)
find_package(PNG REQUIRED)
gridfill_fuzzer(png PRIVATE gridfill_random_pngs absl::check PNG::PNG)
gridfill_program(png_seeds SOURCES png_seeds.cc PRIVATE gridfill_random_pngs)
