find_package(OpenCV 4.13 REQUIRED COMPONENTS core imgcodecs imgproc)
find_library(AOM_LIBRARY aom REQUIRED)
find_library(DAV1D_LIBRARY dav1d REQUIRED)
include(Samples.cmake)

gridfill_library(gridfill_png_model
  SOURCES ${PROJECT_SOURCE_DIR}/tests/support/png_model.cc
  PUBLIC gridfill_gpu_codecs)

gridfill_test(codec_test
  SOURCES av1_test.cc decode_test.cc encode_test.cc gif_test.cc jpeg_kernels_test.cc jxl_test.cc
    out_of_memory_test.cc png_decoder_test.cc png_kernels_test.cc vp8_test.cc
  PRIVATE gridfill_codec_samples gridfill_jpeg_model gridfill_png_model gridfill_random_pngs
    ${AOM_LIBRARY} ${DAV1D_LIBRARY} ${GIF_LIBRARY} WebP::webp opencv_core opencv_imgcodecs opencv_imgproc)

# A program of its own, as it counts every allocation.
gridfill_test(charges_test SOURCES charges_test.cc PRIVATE gridfill_codec_samples)
