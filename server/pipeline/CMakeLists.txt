gridfill_library(gridfill_pipeline
  SOURCES blur_job.cc blur_plan.cc limits.cc matmul_job.cc pixel_scans.cc
  PUBLIC gridfill_backend gridfill_codec)
