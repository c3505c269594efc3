find_package(CLI11 CONFIG REQUIRED)

gridfill_library(gridfill_app
  SOURCES flags.cc serve.cc
  PUBLIC gridfill_rpc
  PRIVATE CLI11::CLI11 absl::log absl::log_initialize gRPC::grpc)
target_compile_definitions(gridfill_app PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
