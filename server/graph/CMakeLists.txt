gridfill_library(gridfill_graph SOURCES graph.cc PUBLIC gridfill_ops)
