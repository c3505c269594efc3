find_package(OpenSSL REQUIRED)

gridfill_library(gridfill_rpc
  SOURCES
    call.cc call_register.cc image_messages.cc matmul_messages.cc report_messages.cc rpc_server.cc
    security.cc stalled_calls.cc stream_call.cc unary_call.cc wire.cc
  PUBLIC gridfill_pipeline gridfill_telemetry
  PRIVATE gridfill_proto gRPC::grpc++_reflection OpenSSL::Crypto absl::log absl::random_random)
target_compile_definitions(gridfill_rpc PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
