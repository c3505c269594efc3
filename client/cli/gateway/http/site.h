// What all connections share: the routes, the limits, and the counts.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cli/gateway/http/async.h"
#include "client/cli/gateway/http/message.h"
#include "client/cli/gateway/http/proxies.h"
#include "client/cli/gateway/http/telemetry.h"

namespace gridfill {

struct HttpOptions {
  int64_t body_bytes;
  int64_t memory_bytes;
  int connections;
  absl::Duration io_timeout;  // to begin a request, to send it, and to receive the reply
  TrustedProxies proxies;
  std::vector<std::string> allowed_origins;  // for CORS; "*" allows any
  bool logs_requests;
};

struct HttpRoute {
  std::string method;  // GET, which also serves HEAD, or POST
  std::string path;    // a '*' at its end stands for the rest
  std::function<Async<HttpReply>(HttpRequest&)> answer;
};

// Thread-safe, once its routes have been added.
struct Site {
  explicit Site(HttpOptions given);

  // Null if no route has that path.
  const HttpRoute* RouteOf(const HttpRequest& request) const;
  // The reply to a request that needs no route's work: a wrong path or method, or CORS's question.
  std::optional<HttpReply> ReplyAtOnce(const HttpRequest& request) const;
  // Adds the headers that every reply has.
  void Complete(const HttpRequest& request, HttpReply& reply) const;

  const HttpOptions options;
  std::vector<HttpRoute> routes;
  MemoryBound memory;
  GatewayTelemetry telemetry;
  std::atomic<int> open_connections = 0;
  std::atomic<int> open_requests = 0;
  std::atomic<bool> stopping = false;
};

}  // namespace gridfill
