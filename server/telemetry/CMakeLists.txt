find_package(nlohmann_json CONFIG REQUIRED)
find_package(opentelemetry-cpp CONFIG REQUIRED COMPONENTS sdk exporters_otlp_grpc)
find_package(prometheus-cpp CONFIG REQUIRED)

gridfill_library(gridfill_telemetry
  SOURCES log.cc telemetry.cc tracer.cc
  PUBLIC gridfill_batching
  PRIVATE absl::log absl::log_globals absl::log_sink_registry nlohmann_json::nlohmann_json
    opentelemetry-cpp::otlp_grpc_exporter opentelemetry-cpp::trace prometheus-cpp::pull)
target_compile_definitions(gridfill_telemetry PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
