// Starts the reactor for each method. Each frees itself once gRPC is done with it.
//
// The unary methods are served as client-streaming ones, which looks the same on the wire. gRPC
// then starts them on their headers alone, and reads no payload until they hold a read slot.
#pragma once

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/call.h"

namespace gridfill {

using UnaryReactor = grpc::ServerReadReactor<grpc::ByteBuffer>;
template <typename Response>
using StreamReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, Response>;

// For Process, Blur and MatMul.
template <typename Request, typename Response>
UnaryReactor* StartUnary(Services& services, grpc::CallbackServerContext& context,
                         const char* method, Response& response);

// It reads nothing, so it answers while every slot is taken.
UnaryReactor* StartGetServerInfo(Services& services, grpc::CallbackServerContext& context);

// For ProcessStream and BlurStream.
template <typename Request, typename Response>
StreamReactor<Response>* StartStream(Services& services, grpc::CallbackServerContext& context,
                                     const char* method);

}  // namespace gridfill
