// A client for a gridfill server. gridfill/v1/gridfill.proto describes the messages.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct ClientOptions {
  // HOST:PORT, a comma-separated list of IPv4 ADDRESS:PORT, or any gRPC target. Calls go round
  // robin to the servers that answer, among all the addresses that it resolves to.
  std::string server = "127.0.0.1:50051";
  // For a whole call, its retries included.
  absl::Duration timeout = absl::Seconds(120);

  // Any of the PEM texts turns TLS on too. Without a CA, the system's roots are trusted.
  bool tls = false;
  std::string tls_ca_pem;
  std::string tls_cert_pem;
  std::string tls_key_pem;
  std::string token;
};

// Cancels the calls that were given it, or a copy of it. Thread-safe.
class Canceller {
 public:
  Canceller();

  void Cancel() const;
  bool cancelled() const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

struct CallOptions {
  // Zero takes the client's.
  absl::Duration timeout;
  // Printable ASCII. It comes back in the metrics, and the server logs failures with it. By default
  // it is a fresh one.
  std::string request_id;
  // Yields to the server's other calls. It is for work that nobody is waiting for.
  bool bulk = false;
  // Replaces the client's token, for a program that calls on behalf of others.
  std::string token;
  // If false, a busy server's refusal is returned at once. RetryDelayOf then gives its advice.
  bool retry_when_busy = true;
  // Printable ASCII, for a program that calls on behalf of others. Each caller that it names takes
  // its own turns at a busy server.
  std::string caller;
  // Ends the call with CANCELLED, and the server drops its work.
  std::optional<Canceller> canceller;
  // A W3C trace context, for the server's log and spans. One that is not valid is ignored.
  std::string traceparent;
};

// The id of the call that failed with this status, to look for in the server's log.
std::string RequestIdOf(const absl::Status& status);

// How long a busy server asked the caller to wait. Nothing for any other failure.
std::optional<absl::Duration> RetryDelayOf(const absl::Status& status);

// Thread-safe, and cheap to copy: copies share their connections. Messages may be of any size.
//
// A call that finds the server busy is sent again after the wait that the server asks for, until
// its timeout. One that gets UNAVAILABLE is tried six times within two seconds. A reply's
// `metrics.attempts` counts the tries.
class Client {
 public:
  // Called once, on one of gRPC's threads or the caller's. It must not block.
  template <typename Response>
  using Callback = absl::AnyInvocable<void(absl::StatusOr<Response>) &&>;

  // Connects on the first call.
  explicit Client(const ClientOptions& options = {});

  absl::StatusOr<v1::ProcessResponse> Process(const v1::ProcessRequest& request,
                                              const CallOptions& options = {}) const;
  absl::StatusOr<v1::BlurResponse> Blur(const v1::BlurRequest& request,
                                        const CallOptions& options = {}) const;
  absl::StatusOr<v1::MatMulResponse> MatMul(const v1::MatMulRequest& request,
                                            const CallOptions& options = {}) const;
  absl::StatusOr<v1::InspectResponse> Inspect(const v1::InspectRequest& request,
                                              const CallOptions& options = {}) const;
  absl::StatusOr<v1::GetServerInfoResponse> GetServerInfo(const CallOptions& options = {}) const;
  // OK if a server is SERVING.
  absl::Status CheckHealth(const CallOptions& options = {}) const;

  // These return at once. The call may outlive the client.
  void ProcessAsync(v1::ProcessRequest request, Callback<v1::ProcessResponse> done,
                    const CallOptions& options = {}) const;
  void BlurAsync(v1::BlurRequest request, Callback<v1::BlurResponse> done,
                 const CallOptions& options = {}) const;
  void MatMulAsync(v1::MatMulRequest request, Callback<v1::MatMulResponse> done,
                   const CallOptions& options = {}) const;
  void InspectAsync(v1::InspectRequest request, Callback<v1::InspectResponse> done,
                    const CallOptions& options = {}) const;
  void GetServerInfoAsync(Callback<v1::GetServerInfoResponse> done,
                          const CallOptions& options = {}) const;
  void CheckHealthAsync(absl::AnyInvocable<void(absl::Status) &&> done,
                        const CallOptions& options = {}) const;

  struct Connection;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace gridfill
