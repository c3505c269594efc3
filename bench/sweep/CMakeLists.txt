gridfill_library(gridfill_findings SOURCES findings.cc PUBLIC gridfill_chart gridfill_grid)

gridfill_program(gridfill-sweep
  SOURCES lab.cc main.cc questions.cc
  PRIVATE gridfill_findings gridfill_lab_kernels gridfill_timing CLI11::CLI11 absl::log_initialize)
target_compile_definitions(gridfill-sweep PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
