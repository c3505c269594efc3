gridfill_library(gridfill_cpu
  SOURCES blur_bands.cc cpu_backend.cc edit.cc gaussian.cc matmul_bands.cc window_sums.cc
  PUBLIC gridfill_backend
  PRIVATE opencv_imgproc ${CMAKE_DL_LIBS})
# Its loops are written to be vectorised, which GCC does in earnest only here.
set_source_files_properties(window_sums.cc PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
