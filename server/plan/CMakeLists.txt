gridfill_library(gridfill_plan
  SOURCES graph.cc outputs.cc plan.cc sources.cc
  PUBLIC gridfill_ops)
