gridfill_library(gridfill_pipeline
  SOURCES admitted_job.cc image_job.cc limits.cc matmul_job.cc pipeline.cc pixel_scans.cc
  PUBLIC gridfill_backend)
