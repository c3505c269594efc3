gridfill_library(gridfill_cpu
  SOURCES cpu_backend.cc graph_bands.cc matmul_bands.cc
  PUBLIC gridfill_backend
  PRIVATE opencv_imgproc ${CMAKE_DL_LIBS})
