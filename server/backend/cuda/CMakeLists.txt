gridfill_library(gridfill_cuda
  SOURCES
    batch_runner.cc blur_program.cc blur_tuning.cc compute_worker.cc cuda_backend.cc gpu.cc
    handles.cc jpeg_decoder.cc jpeg_encoder.cc matmul_program.cc matmul_tuning.cc
    nvjpeg_handles.cc program.cc run_now.cc sample_work.cc
  PUBLIC gridfill_backend gridfill_kernels CUDA::cudart_static absl::node_hash_map
  PRIVATE gridfill_cpu CUDA::nvjpeg absl::log)
