#include "gridfill/client.h"

#include <algorithm>
#include <future>
#include <optional>
#include <regex>
#include <stop_token>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/alarm.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/impl/proto_utils.h"

namespace gridfill {

struct Client::Connection {
  std::shared_ptr<grpc::Channel> channel;
  absl::Duration timeout;
  std::string token;
  bool tls;
};

struct Canceller::State {
  std::stop_source source;
};

namespace {

constexpr int kMostUnavailableTries = 6;
constexpr absl::Duration kFirstBackoff = absl::Milliseconds(50);
constexpr char kRequestIdPayload[] = "gridfill/request-id";
constexpr char kRetryDelayPayload[] = "gridfill/retry-delay";

bool UsesTls(const ClientOptions& options) {
  return options.tls || !options.tls_ca_pem.empty() || !options.tls_cert_pem.empty();
}

bool IsLoopback(const std::string& server) {
  static const auto* const loopback =
      new std::regex(R"((dns:/*|ipv[46]:)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]):.*)");
  return std::regex_match(server, *loopback);
}

// The channel does not watch health: behind a proxy, one stopping server would speak for all.
std::shared_ptr<grpc::Channel> MakeChannel(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // Exchange makes and counts all tries
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, IsLoopback(options.server) ? 0 : 1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // or all clients share one connection
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  // A server that has restarted must be found again within a call's tries, as the next may be down.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 800);
  // So must one that has moved to another address. By default a name is looked up every 30 s at
  // most.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 250);
  const auto credentials =
      UsesTls(options)
          ? grpc::SslCredentials({options.tls_ca_pem, options.tls_key_pem, options.tls_cert_pem})
          : grpc::InsecureChannelCredentials();
  const bool list =
      absl::StrContains(options.server, ',') && absl::ascii_isdigit(options.server[0]);
  return grpc::CreateCustomChannel((list ? "ipv4:" : "") + options.server, credentials, arguments);
}

absl::InsecureBitGen& Random() {
  thread_local absl::InsecureBitGen random;
  return random;
}

// The likely cause of a failure that gRPC describes only by its symptom.
std::string_view Hint(grpc::StatusCode code, bool busy, bool tls) {
  if (code == grpc::RESOURCE_EXHAUSTED && !busy) {
    return "; the server's --max_message_mib limits a message's size";
  }
  return code == grpc::UNAVAILABLE && !tls ? "; the server may be down, or may expect TLS" : "";
}

// One call and its further tries.
template <typename Request, typename Response>
class Exchange : public std::enable_shared_from_this<Exchange<Request, Response>> {
 public:
  Exchange(std::shared_ptr<const Client::Connection> connection, const char* method,
           Request request, const CallOptions& options, Client::Callback<Response> done)
      : connection_(std::move(connection)),
        method_(method),
        request_(std::move(request)),
        request_id_(options.request_id.empty()
                        ? absl::StrFormat("%016x", absl::Uniform<uint64_t>(Random()))
                        : options.request_id),
        token_(options.token.empty() ? connection_->token : options.token),
        caller_(options.caller),
        traceparent_(options.traceparent),
        stop_(options.canceller ? options.canceller->state().source.get_token()
                                : std::stop_token()),
        bulk_(options.bulk),
        retry_when_busy_(options.retry_when_busy),
        deadline_(absl::Now() + (options.timeout == absl::ZeroDuration() ? connection_->timeout
                                                                         : options.timeout)),
        done_(std::move(done)) {}

  void Try() {
    // gRPC aborts the process on a header that is not printable.
    if (!std::ranges::all_of(request_id_ + token_ + caller_, absl::ascii_isprint)) {
      return std::move(done_)(
          absl::InvalidArgumentError("a request id, token or caller must be printable ASCII"));
    }
    auto context = std::make_shared<grpc::ClientContext>();
    context->set_deadline(absl::ToChronoTime(deadline_));
    ++attempts_;
    context->AddMetadata("x-request-id", request_id_);
    if (bulk_) context->AddMetadata("gridfill-priority", "bulk");
    if (!caller_.empty()) context->AddMetadata("gridfill-caller", caller_);
    if (!traceparent_.empty() && std::ranges::all_of(traceparent_, absl::ascii_isprint))
      context->AddMetadata("traceparent", traceparent_);
    // A context that is cancelled before its call starts ends that call at once.
    const auto cancel = [context] { context->TryCancel(); };
    auto on_stop = std::make_shared<std::stop_callback<decltype(cancel)>>(stop_, cancel);
    if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
    grpc::TemplatedGenericStub<Request, Response>(connection_->channel)
        .UnaryCall(context.get(), method_, {}, &request_, &response_,
                   [self = this->shared_from_this(), context,
                    on_stop = std::move(on_stop)](const grpc::Status& status) mutable {
                     on_stop.reset();
                     self->OnStatus(*context, status);
                   });
  }

 private:
  static std::optional<absl::Duration> Pushback(const grpc::ClientContext& context) {
    const auto& trailers = context.GetServerTrailingMetadata();
    const auto found = trailers.find("grpc-retry-pushback-ms");
    uint32_t wait_ms;
    if (found == trailers.end() ||
        !absl::SimpleAtoi({found->second.data(), found->second.size()}, &wait_ms)) {
      return std::nullopt;
    }
    return absl::Milliseconds(wait_ms);
  }

  // Nothing if the failure is final.
  std::optional<absl::Duration> Wait(const grpc::ClientContext& context, grpc::StatusCode code) {
    if (stop_.stop_requested()) return std::nullopt;
    if (code == grpc::RESOURCE_EXHAUSTED) return Pushback(context);
    // A server that is just closing cancels the calls that cross its goodbye.
    const bool unavailable = code == grpc::UNAVAILABLE || code == grpc::CANCELLED;
    if (!unavailable || ++unavailable_tries_ == kMostUnavailableTries) return std::nullopt;
    return kFirstBackoff * (1 << (unavailable_tries_ - 1)) * absl::Uniform(Random(), 0.8, 1.2);
  }

  void OnStatus(const grpc::ClientContext& context, const grpc::Status& status) {
    if (status.ok()) {
      if constexpr (requires { response_.metrics(); }) {
        response_.mutable_metrics()->set_attempts(attempts_);
      }
      return std::move(done_)(std::move(response_));
    }
    const std::optional<absl::Duration> wait = Wait(context, status.error_code());
    const bool busy = wait && status.error_code() == grpc::RESOURCE_EXHAUSTED;
    if (!wait || absl::Now() + *wait >= deadline_ || (busy && !retry_when_busy_)) {
      absl::Status failure(
          static_cast<absl::StatusCode>(status.error_code()),
          absl::StrCat(status.error_message(), Hint(status.error_code(), busy, connection_->tls)));
      failure.SetPayload(kRequestIdPayload, absl::Cord(request_id_));
      if (busy) failure.SetPayload(kRetryDelayPayload, absl::Cord(absl::FormatDuration(*wait)));
      return std::move(done_)(std::move(failure));
    }
    // An alarm keeps its callback, so the callback must let go of this call itself.
    alarm_ = std::make_unique<grpc::Alarm>();
    alarm_->Set(
        absl::ToChronoTime(absl::Now() + *wait),
        [self = this->shared_from_this()](bool) mutable { std::exchange(self, nullptr)->Try(); });
  }

  const std::shared_ptr<const Client::Connection> connection_;
  const char* const method_;
  const Request request_;
  const std::string request_id_;
  const std::string token_;
  const std::string caller_;
  const std::string traceparent_;
  const std::stop_token stop_;
  const bool bulk_;
  const bool retry_when_busy_;
  const absl::Time deadline_;
  int attempts_ = 0;
  int unavailable_tries_ = 0;
  Client::Callback<Response> done_;
  Response response_;
  std::unique_ptr<grpc::Alarm> alarm_;
};

template <typename Response, typename Request>
void Start(const std::shared_ptr<const Client::Connection>& connection, const char* method,
           Request request, const CallOptions& options, Client::Callback<Response> done) {
  std::make_shared<Exchange<Request, Response>>(connection, method, std::move(request), options,
                                                std::move(done))
      ->Try();
}

// Hands `start` a callback, and waits for it to be called.
template <typename Response, typename Outcome = absl::StatusOr<Response>, typename StartCall>
Outcome Await(StartCall start) {
  std::promise<Outcome> promise;
  auto future = promise.get_future();
  start([promise = std::move(promise)](Outcome response) mutable {
    promise.set_value(std::move(response));
  });
  return future.get();
}

}  // namespace

Canceller::Canceller() : state_(std::make_shared<State>()) {}

void Canceller::Cancel() const { state_->source.request_stop(); }

bool Canceller::cancelled() const { return state_->source.stop_requested(); }

std::string RequestIdOf(const absl::Status& status) {
  return std::string(status.GetPayload(kRequestIdPayload).value_or(absl::Cord()));
}

std::optional<absl::Duration> RetryDelayOf(const absl::Status& status) {
  const std::optional<absl::Cord> text = status.GetPayload(kRetryDelayPayload);
  absl::Duration delay;
  if (!text || !absl::ParseDuration(std::string(*text), &delay)) return std::nullopt;
  return delay;
}

Client::Client(const ClientOptions& options)
    : connection_(std::make_shared<Connection>(MakeChannel(options), options.timeout, options.token,
                                               UsesTls(options))) {}

absl::StatusOr<v1::ProcessResponse> Client::Process(const v1::ProcessRequest& request,
                                                    const CallOptions& options) const {
  return Await<v1::ProcessResponse>(
      [&](auto done) { ProcessAsync(request, std::move(done), options); });
}

absl::StatusOr<v1::BlurResponse> Client::Blur(const v1::BlurRequest& request,
                                              const CallOptions& options) const {
  return Await<v1::BlurResponse>([&](auto done) { BlurAsync(request, std::move(done), options); });
}

absl::StatusOr<v1::MatMulResponse> Client::MatMul(const v1::MatMulRequest& request,
                                                  const CallOptions& options) const {
  return Await<v1::MatMulResponse>(
      [&](auto done) { MatMulAsync(request, std::move(done), options); });
}

absl::StatusOr<v1::InspectResponse> Client::Inspect(const v1::InspectRequest& request,
                                                    const CallOptions& options) const {
  return Await<v1::InspectResponse>(
      [&](auto done) { InspectAsync(request, std::move(done), options); });
}

absl::StatusOr<v1::GetServerInfoResponse> Client::GetServerInfo(const CallOptions& options) const {
  return Await<v1::GetServerInfoResponse>(
      [&](auto done) { GetServerInfoAsync(std::move(done), options); });
}

absl::Status Client::CheckHealth(const CallOptions& options) const {
  return Await<void, absl::Status>([&](auto done) { CheckHealthAsync(std::move(done), options); });
}

void Client::ProcessAsync(v1::ProcessRequest request, Callback<v1::ProcessResponse> done,
                          const CallOptions& options) const {
  Start<v1::ProcessResponse>(connection_, "/gridfill.v1.ComputeService/Process", std::move(request),
                             options, std::move(done));
}

void Client::BlurAsync(v1::BlurRequest request, Callback<v1::BlurResponse> done,
                       const CallOptions& options) const {
  Start<v1::BlurResponse>(connection_, "/gridfill.v1.ComputeService/Blur", std::move(request),
                          options, std::move(done));
}

void Client::MatMulAsync(v1::MatMulRequest request, Callback<v1::MatMulResponse> done,
                         const CallOptions& options) const {
  Start<v1::MatMulResponse>(connection_, "/gridfill.v1.ComputeService/MatMul", std::move(request),
                            options, std::move(done));
}

void Client::InspectAsync(v1::InspectRequest request, Callback<v1::InspectResponse> done,
                          const CallOptions& options) const {
  Start<v1::InspectResponse>(connection_, "/gridfill.v1.ComputeService/Inspect", std::move(request),
                             options, std::move(done));
}

void Client::GetServerInfoAsync(Callback<v1::GetServerInfoResponse> done,
                                const CallOptions& options) const {
  Start<v1::GetServerInfoResponse>(connection_, "/gridfill.v1.ComputeService/GetServerInfo",
                                   v1::GetServerInfoRequest(), options, std::move(done));
}

void Client::CheckHealthAsync(absl::AnyInvocable<void(absl::Status) &&> done,
                              const CallOptions& options) const {
  // These have the health messages' wire form. Linking those in could clash with a user's copy.
  using State = google::protobuf::Int32Value;
  constexpr int kServing = 1;
  Start<State>(connection_, "/grpc.health.v1.Health/Check", google::protobuf::StringValue(),
               options, [done = std::move(done)](const absl::StatusOr<State>& state) mutable {
                 std::move(done)(!state.ok() || state->value() == kServing
                                     ? state.status()
                                     : absl::UnavailableError("the server is NOT_SERVING"));
               });
}

}  // namespace gridfill
