gridfill_library(gridfill_batching
  SOURCES batch_queue.cc budget.cc dispatcher.cc host_pool.cc job.cc
  PUBLIC gridfill_base absl::any_invocable absl::flat_hash_map absl::node_hash_map
    absl::synchronization Threads::Threads
  PRIVATE CUDA::nvtx3)
