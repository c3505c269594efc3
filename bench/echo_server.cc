#include "bench/echo_server.h"

#include <utility>

#include "grpcpp/grpcpp.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/impl/service_type.h"
#include "server/base/allocator.h"
#include "server/base/machine.h"
#include "server/batching/budget.h"

namespace gridfill {
namespace {

using grpc::ByteBuffer;
using grpc::CallbackServerContext;

class GuardedEcho : public grpc::ServerReadReactor<ByteBuffer> {
 public:
  GuardedEcho(Budget& slots, const CallbackServerContext& context, ByteBuffer* reply)
      : slot_(slots, {context.peer()}) {
    slot_.Await(1, Clock::time_point::max(),
                [this, reply](const absl::Status&) { StartRead(reply); });
  }

 private:
  void OnReadDone(bool ok) override {
    slot_.Resize(0);
    Finish(ok ? grpc::Status::OK : grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  Budget::Claim slot_;
};

class EchoService : public grpc::Service {
 public:
  explicit EchoService(bool guarded) {
    using grpc::internal::RpcMethod;
    AddMethod(new grpc::internal::RpcServiceMethod(
        "/gridfill.v1.ComputeService/Blur",
        guarded ? RpcMethod::CLIENT_STREAMING : RpcMethod::NORMAL_RPC, nullptr));
    if (guarded) {
      MarkMethodCallback(0,
                         new grpc::internal::CallbackClientStreamingHandler<ByteBuffer, ByteBuffer>(
                             [this](auto* context, auto* reply) {
                               return new GuardedEcho(slots_, *context, reply);
                             }));
      return;
    }
    MarkMethodCallback(0, new grpc::internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>(
                              [](auto* context, const auto* request, auto* reply) {
                                *reply = *request;
                                grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
                                reactor->Finish(grpc::Status::OK);
                                return reactor;
                              }));
  }

 private:
  Budget slots_{32};
};

}  // namespace

int RunEchoServer(const std::string& address, bool guarded) {
  SizeThreadCaches(UsableCores());  // as the server does
  EchoService service(guarded);
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(-1);
  if (guarded) {  // as the server's defaults are on a host of 128 GiB
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 3584 << 10);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20);
  }
  builder.RegisterService(&service);
  const auto server = builder.BuildAndStart();
  if (server == nullptr) return 1;
  server->Wait();
  return 0;
}

}  // namespace gridfill
