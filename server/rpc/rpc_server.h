// The gRPC server: ComputeService, health and reflection.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "server/pipeline/pipeline.h"
#include "server/rpc/security.h"
#include "server/telemetry/telemetry.h"
#include "server/telemetry/tracer.h"

namespace gridfill {

inline constexpr auto kReviewInterval = std::chrono::milliseconds(50);

struct RpcOptions {
  std::string listen = "127.0.0.1:50051";
  SecurityOptions security;
  TraceOptions traces;
  int max_calls = 4096;
  // After this, a client is asked to connect anew, and so looks the server's name up again. 0 is
  // never.
  Clock::duration max_connection_age = std::chrono::seconds(30);
  // How long a caller may take to send a request or to receive a reply.
  Clock::duration io_timeout = std::chrono::seconds(60);
  // How long a read may keep its slot while others wait for one.
  Clock::duration contended_read_timeout = std::chrono::seconds(5);
  // How long a unary call may wait to be read and admitted, in all.
  Clock::duration max_wait = std::chrono::seconds(30);
  // A request that takes longer is logged.
  Clock::duration slow_call = std::chrono::seconds(2);
};

// For one controlling thread.
class RpcServer {
 public:
  // It is SERVING on return. `pipeline` and `telemetry` outlive it.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const RpcOptions& options, int max_batch,
                                                          Pipeline& pipeline, Telemetry& telemetry);
  virtual ~RpcServer() = default;

  virtual int port() const = 0;
  virtual int64_t open_calls() const = 0;
  virtual int64_t calls_waiting_to_be_read() const = 0;
  virtual std::vector<std::string> OpenRequestIds() const = 0;

  // Looks after the calls that wait. Call it every kReviewInterval.
  virtual void ReviewCalls() = 0;
  // Turns health to NOT_SERVING, but for the name "liveness", and goes on serving.
  virtual void BecomeUnready() = 0;
  // Refuses new connections and calls, and lets open calls go on.
  virtual void StopAccepting() = 0;
  // Turns all health to NOT_SERVING, ends every call with UNAVAILABLE, and waits for that.
  virtual void Close(const std::string& reason) = 0;
};

}  // namespace gridfill
