file(GLOB sources CONFIGURE_DEPENDS *.cc */gpu/*.cc)
gridfill_library(gridfill_gpu_codecs SOURCES ${sources} PUBLIC gridfill_graph)
