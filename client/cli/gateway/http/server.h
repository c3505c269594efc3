// Accepts connections, and spreads them over a few threads.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/gateway/http/site.h"

namespace gridfill {

class HttpServer {
 public:
  // It serves from now on. Port 0 picks a free one. `site` outlives it.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& host, int port,
                                                           int threads, Site& site);
  // Drops any requests in progress.
  virtual ~HttpServer() = default;

  virtual int port() const = 0;
  // Takes no more connections. The open ones close after their next reply.
  virtual void StopListening() = 0;
};

}  // namespace gridfill
