gridfill_library(gridfill_kernels
  SOURCES
    grid/layout.cc
    blur/shared.cu blur/tensor.cu blur/tensor_taps.cc blur/two_pass.cu blur/weighted.cu blur/wide.cu
    blur/work.cc
    edit/edit.cu edit/work.cc
    jpeg/scan_check.cu jpeg/work.cc
    matmul/elementwise.cu matmul/fp32.cu matmul/tensor.cu matmul/work.cc
  PRIVATE CUDA::cudart_static)
