gridfill_library(gridfill_plan
  SOURCES ends.cc footprint.cc graph.cc outputs.cc plan.cc sources.cc
  PUBLIC gridfill_ops)
