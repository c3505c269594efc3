# Arithmetic alone, for code that has no use for CUDA.
gridfill_library(gridfill_grid SOURCES grid/layout.cc grid/occupancy.cc)

gridfill_library(gridfill_kernels
  SOURCES
    blur/shared.cu blur/tensor.cu blur/tensor_taps.cc blur/two_pass.cu blur/weighted.cu blur/wide.cu
    blur/work.cc
    edit/edit.cu edit/work.cc
    jpeg/scan_check.cu jpeg/work.cc
    matmul/elementwise.cu matmul/fp32.cu matmul/tensor.cu matmul/work.cc
  PUBLIC gridfill_grid
  PRIVATE CUDA::cudart_static)

gridfill_library(gridfill_lab_kernels SOURCES lab/lab.cu PRIVATE CUDA::cudart_static)

# These include none of Abseil.
set_target_properties(gridfill_grid gridfill_kernels gridfill_lab_kernels
  PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
