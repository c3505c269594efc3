set(proto gridfill/v1/gridfill.proto)
set(stem ${CMAKE_CURRENT_BINARY_DIR}/gridfill/v1/gridfill)
add_custom_command(
  OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} ${proto}
    --cpp_out=${CMAKE_CURRENT_BINARY_DIR} --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
    --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
  DEPENDS ${proto})

add_library(gridfill_proto STATIC ${stem}.pb.cc ${stem}.grpc.pb.cc)
target_include_directories(gridfill_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(gridfill_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
