// Serves HTTP/1.1 within limits on body size, connections and time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cli/gateway/http.h"

namespace gridfill {

struct HttpLimits {
  int64_t body_bytes;
  int connections;
  absl::Duration io_timeout;  // to send a whole request, and again to receive a whole reply
};

struct HttpRoute {
  std::string method;  // GET or POST
  std::string path;
  std::function<HttpReply(HttpRequest)> answer;  // runs on the connection's own thread
};

class HttpServer {
 public:
  // Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Bind(const std::string& host, int port,
                                                          const HttpLimits& limits,
                                                          std::vector<HttpRoute> routes);
  virtual ~HttpServer() = default;

  virtual int port() const = 0;

  // Returns after Stop, once the requests in progress have been answered.
  virtual absl::Status Serve() = 0;

  // Call it from another thread than Serve's.
  virtual void Stop() = 0;
};

}  // namespace gridfill
