gridfill_library(gridfill_cuda
  SOURCES
    batch.cc batch_runner.cc compute_worker.cc cuda_backend.cc gpu.cc graph_program.cc handles.cc
    matmul_program.cc product_classes.cc program.cc run_now.cc
  PUBLIC gridfill_backend gridfill_kernels CUDA::cudart_static absl::node_hash_map
  PRIVATE absl::log)

add_subdirectory(trials)
