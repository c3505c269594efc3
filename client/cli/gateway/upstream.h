// The gateway's calls to its server, and what their outcomes mean in HTTP.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "client/cli/gateway/http/async.h"
#include "client/cli/gateway/http/message.h"
#include "gridfill/client.h"

namespace gridfill {

// Thread-safe. A call is cancelled if its HTTP caller hangs up.
class Upstream {
 public:
  Upstream(const ClientOptions& options, int connections);

  // `token` replaces the caller's own, if it is set. A response has one result.
  Async<absl::StatusOr<v1::ProcessResponse>> Process(const HttpRequest& http,
                                                     v1::ProcessRequest request,
                                                     const std::string* token = nullptr);
  Async<absl::StatusOr<v1::InspectResponse>> Inspect(const HttpRequest& http,
                                                     v1::InspectRequest request);
  Async<absl::StatusOr<v1::GetServerInfoResponse>> GetServerInfo(const HttpRequest& http);
  Async<absl::Status> CheckHealth(const HttpRequest& http);

  // For the status of such a call, or of a bad query.
  HttpReply FailureReply(const HttpRequest& http, const absl::Status& status);

 private:
  const Client& NextClient() { return clients_[turn_++ % clients_.size()]; }

  const ClientOptions options_;
  std::vector<Client> clients_;
  std::atomic<size_t> turn_ = 0;
  std::atomic<int64_t> complained_at_s_ = 0;
};

HttpReply ImageReply(const v1::ProcessResponse& response);

}  // namespace gridfill
