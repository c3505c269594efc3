// The gateway's metrics and its access log.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "client/cli/gateway/http/message.h"

namespace gridfill {

// Thread-safe, and never blocks.
class GatewayTelemetry {
 public:
  // The log is lines of JSON on standard output. If nobody reads it, lines are dropped and counted.
  explicit GatewayTelemetry(bool logs_requests);

  // `route` is one of a fixed few, and never the caller's text.
  void Record(const HttpRequest& request, const HttpReply& reply, std::string_view route,
              absl::Duration took);
  // Waits a moment for the log to be written. This one may block.
  void Flush();

  // In Prometheus's text format.
  std::string Page(int open_connections, int open_requests, int64_t held_bytes);

 private:
  struct State;
  std::shared_ptr<State> state_;  // the log's thread may be stuck in a write, and so outlive this
};

}  // namespace gridfill
