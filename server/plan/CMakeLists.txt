gridfill_library(gridfill_plan
  SOURCES costs.cc encode_options.cc footprint.cc inputs.cc outputs.cc overlays.cc plan.cc
  PUBLIC gridfill_gpu_codecs)
