# The CPU back end gives the results that variants are checked against.
gridfill_library(gridfill_cuda_trials
  SOURCES codec_samples.cc op_samples.cc product_samples.cc sample_work.cc tune_gpu.cc
  PUBLIC gridfill_cuda
  PRIVATE gridfill_cpu absl::log)
