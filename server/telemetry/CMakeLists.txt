find_package(prometheus-cpp CONFIG REQUIRED)

gridfill_library(gridfill_telemetry
  SOURCES telemetry.cc
  PUBLIC gridfill_batching
  PRIVATE prometheus-cpp::pull)
