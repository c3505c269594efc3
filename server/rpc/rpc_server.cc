#include "server/rpc/rpc_server.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/impl/service_type.h"
#include "server/base/bytes.h"
#include "server/base/machine.h"
#include "server/rpc/reactors.h"
#include "server/rpc/review_calls.h"

namespace gridfill {
namespace {

using grpc_event_engine::experimental::SetDefaultEventEngine;

constexpr char kServiceName[] = "gridfill.v1.ComputeService";
constexpr char kLiveness[] = "liveness";

// Registers its methods as generated code does, but with the types that reactors.h explains.
class ComputeService : public grpc::Service {
 public:
  ComputeService(Services& services, v1::GetServerInfoResponse info) {
    AddJob<v1::ProcessRequest, v1::ProcessResponse>(services,
                                                    "/gridfill.v1.ComputeService/Process");
    AddJob<v1::BlurRequest, v1::BlurResponse>(services, "/gridfill.v1.ComputeService/Blur");
    AddJob<v1::MatMulRequest, v1::MatMulResponse>(services, "/gridfill.v1.ComputeService/MatMul");
    AddJob<v1::InspectRequest, v1::InspectResponse>(services,
                                                    "/gridfill.v1.ComputeService/Inspect");
    AddStream<v1::ProcessStreamRequest, v1::ProcessStreamResponse>(
        services, "/gridfill.v1.ComputeService/ProcessStream");
    AddStream<v1::BlurStreamRequest, v1::BlurStreamResponse>(
        services, "/gridfill.v1.ComputeService/BlurStream");
    AddUnary<v1::GetServerInfoResponse>(
        "/gridfill.v1.ComputeService/GetServerInfo",
        [&services, info = std::move(info)](auto* context, auto* response) {
          *response = info;
          const Telemetry::Totals totals = services.telemetry.totals();
          response->mutable_totals()->set_requests(totals.requests);
          response->mutable_totals()->set_batches(totals.batches);
          return StartGetServerInfo(services, *context);
        });
  }

 private:
  using Method = grpc::internal::RpcMethod;

  static const char* ShortName(const char* name) { return std::strrchr(name, '/') + 1; }

  template <typename Request, typename Response>
  void AddJob(Services& services, const char* name) {
    AddUnary<Response>(name, [&services, method = ShortName(name)](auto* context, auto* response) {
      return StartUnary<Request>(services, *context, method, *response);
    });
  }

  template <typename Request, typename Response>
  void AddStream(Services& services, const char* name) {
    Add(name, Method::BIDI_STREAMING,
        new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, Response>(
            [&services, method = ShortName(name)](auto* context) {
              return StartStream<Request, Response>(services, *context, method);
            }));
  }

  template <typename Response, typename Start>
  void AddUnary(const char* name, Start start) {
    Add(name, Method::CLIENT_STREAMING,
        new grpc::internal::CallbackClientStreamingHandler<grpc::ByteBuffer, Response>(
            std::move(start)));
  }

  void Add(const char* name, Method::RpcType type, grpc::internal::MethodHandler* handler) {
    AddMethod(new grpc::internal::RpcServiceMethod(name, type, nullptr));
    MarkMethodCallback(methods_++, handler);
  }

  int methods_ = 0;
};

void Configure(grpc::ServerBuilder& builder, const Services& services) {
  const RpcOptions& options = services.options;
  const Limits& limits = services.pipeline.limits;
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_bytes));
  // With the probe on, the transport buffers whole payloads that no handler has asked for.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             static_cast<int>(services.lookahead_bytes));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, static_cast<int>(kMiB));
  // Otherwise a second server on the port starts, and takes some of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  if (const auto age = options.max_connection_age; age > Clock::duration::zero()) {
    builder.AddChannelArgument(
        GRPC_ARG_MAX_CONNECTION_AGE_MS,
        static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(age).count()));
  }
  // gRPC inflates a message without any bound.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  // Only a quota cuts off a message past the limit. It ends calls at random, so it stands well
  // above what calls usually hold.
  constexpr int kReadsWithoutSlots = 256;
  grpc::ResourceQuota quota;
  const int64_t held_bytes = limits.work_bytes + limits.read_slots * limits.message_bytes +
                             options.max_calls * services.lookahead_bytes;
  quota.Resize(std::min(2 * held_bytes + kReadsWithoutSlots * limits.message_bytes,
                        HostMemoryBytes() / 8 * 7));
  builder.SetResourceQuota(quota);
}

class GrpcServer : public RpcServer {
 public:
  GrpcServer(const RpcOptions& options, int max_batch, Pipeline& pipeline, Telemetry& telemetry)
      : services_{pipeline, telemetry, options},
        service_(services_, DescribeServer(pipeline, max_batch)) {}

  ~GrpcServer() override { SetDefaultEventEngine(nullptr); }

  absl::Status Listen() {
    RETURN_IF_ERROR(services_.tokens.Load());
    ASSIGN_OR_RETURN(auto credentials, MakeCredentials(services_.options.security));
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Configure(builder, services_);
    SetDefaultEventEngine(services_.inflows->CountingEngine());
    builder.AddListeningPort(services_.options.listen, std::move(credentials), &port_);
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot listen on ", services_.options.listen,
                       ": the port is taken, or the address is not this machine's"));
    }
    for (const char* name : {kServiceName, kLiveness}) health().SetServingStatus(name, true);
    return absl::OkStatus();
  }

  int port() const override { return port_; }
  int64_t open_calls() const override { return services_.calls.size(); }
  int64_t calls_waiting_to_be_read() const override {
    return services_.read_slots.waiting_claims();
  }
  std::vector<std::string> OpenRequestIds() const override { return services_.calls.RequestIds(); }

  void ReviewCalls() override { gridfill::ReviewCalls(services_); }

  void BecomeUnready() override {
    for (const char* name : {"", kServiceName}) health().SetServingStatus(name, false);
  }

  void StopAccepting() override {
    services_.draining = true;
    if (!stopped_.valid())
      stopped_ = std::async(std::launch::async, [this] { server_->Shutdown(); });
  }

  void Close(const std::string& reason) override {
    health().Shutdown();
    const auto unavailable = [&](const Call&) { return absl::UnavailableError(reason); };
    services_.calls.Abort(unavailable);
    StopAccepting();
    // Connections get a moment to close by themselves. One with a health Watch open never does.
    for (int tries = 0;
         stopped_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready; ++tries) {
      services_.calls.Abort(unavailable);
      if (tries == 10) grpc_server_cancel_all_calls(server_->c_server());
    }
  }

 private:
  grpc::HealthCheckServiceInterface& health() const { return *server_->GetHealthCheckService(); }

  Services services_;
  ComputeService service_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
  std::future<void> stopped_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const RpcOptions& options,
                                                            int max_batch, Pipeline& pipeline,
                                                            Telemetry& telemetry) {
  auto server = std::make_unique<GrpcServer>(options, max_batch, pipeline, telemetry);
  RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace gridfill
