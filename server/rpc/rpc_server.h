// The gRPC server: ComputeService, health and reflection.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "server/pipeline/pipeline.h"
#include "server/rpc/security.h"
#include "server/telemetry/telemetry.h"

namespace gridfill {

struct RpcOptions {
  std::string listen = "127.0.0.1:50051";
  SecurityOptions security;
  int max_calls = 4096;
  // How long a caller may take to send a request or to receive a reply, and to send a request
  // while others wait for its slot.
  Clock::duration io_timeout = std::chrono::seconds(60);
  Clock::duration contended_read_timeout = std::chrono::seconds(5);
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
  virtual std::vector<std::string> OpenRequestIds() const = 0;

  // Ends the calls whose callers have stalled. Call it several times a second.
  virtual void EndStalledCalls() = 0;
  // Turns health to NOT_SERVING, but for the name "liveness", and goes on serving.
  virtual void BecomeUnready() = 0;
  // Refuses new connections and calls, and lets open calls go on.
  virtual void StopAccepting() = 0;
  // Turns all health to NOT_SERVING, ends every call with UNAVAILABLE, and waits for that.
  virtual void Close(const std::string& reason) = 0;
};

}  // namespace gridfill
