find_package(OpenCV 4.13 REQUIRED COMPONENTS core imgcodecs)
include(Samples.cmake)

gridfill_test(codec_test
  SOURCES decode_test.cc encode_test.cc jpeg_kernels_test.cc out_of_memory_test.cc
  PRIVATE gridfill_codec_samples gridfill_jpeg_model opencv_core opencv_imgcodecs)
