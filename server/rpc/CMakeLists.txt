find_package(OpenSSL REQUIRED)

gridfill_library(gridfill_rpc
  SOURCES
    call.cc call_register.cc image_messages.cc inflow.cc matmul_messages.cc message_reader.cc
    report_messages.cc review_calls.cc rpc_server.cc security.cc stream_call.cc tokens.cc
    unary_call.cc wire.cc
  PUBLIC gridfill_pipeline gridfill_telemetry
  PRIVATE gridfill_proto gRPC::grpc++_reflection OpenSSL::SSL absl::log absl::random_random)
target_compile_definitions(gridfill_rpc PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
