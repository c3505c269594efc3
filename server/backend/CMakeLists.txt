gridfill_library(gridfill_backend
  SOURCES coverage.cc window.cc
  PUBLIC gridfill_batching gridfill_tuning
  PRIVATE opencv_imgproc)

add_subdirectory(cpu)
add_subdirectory(cuda)
