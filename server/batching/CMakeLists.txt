gridfill_library(gridfill_batching
  SOURCES admission.cc batch_queue.cc dispatcher.cc host_pool.cc job.cc read_slots.cc
  PUBLIC gridfill_base absl::any_invocable absl::flat_hash_map absl::synchronization Threads::Threads
  PRIVATE absl::cleanup CUDA::nvtx3)
