file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
gridfill_library(gridfill_ops
  SOURCES ${sources}
  PUBLIC gridfill_codec gridfill_kernels gridfill_proto gridfill_tuning
  PRIVATE opencv_imgproc absl::check)
# The CPU forms' loops are written to be vectorised, which GCC does in earnest only at -O3.
if(NOT GRIDFILL_SANITIZE)
  target_compile_options(gridfill_ops PRIVATE -O3)
endif()
