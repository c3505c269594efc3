gridfill_library(gridfill_cuda
  SOURCES
    batch_runner.cc blur_program.cc compute_worker.cc cuda_backend.cc gpu.cc handles.cc
    jpeg_decoder.cc jpeg_encoder.cc matmul_program.cc nvjpeg_handles.cc program.cc run_now.cc
    tuned_variants.cc
  PUBLIC gridfill_backend gridfill_kernels CUDA::cudart_static absl::node_hash_map
  PRIVATE CUDA::nvjpeg absl::log)

add_subdirectory(trials)
