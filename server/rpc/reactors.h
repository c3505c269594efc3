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
using StreamReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, v1::BlurStreamResponse>;

UnaryReactor* StartBlur(Services& services, grpc::CallbackServerContext& context,
                        v1::BlurResponse& response);
UnaryReactor* StartMatMul(Services& services, grpc::CallbackServerContext& context,
                          v1::MatMulResponse& response);
// It reads nothing, so it answers while every slot is taken.
UnaryReactor* StartGetServerInfo(Services& services, grpc::CallbackServerContext& context);
StreamReactor* StartBlurStream(Services& services, grpc::CallbackServerContext& context);

}  // namespace gridfill
