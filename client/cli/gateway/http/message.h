// HTTP requests and replies as plain values, so that the routes see nothing of the HTTP library.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "client/cli/gateway/http/memory_bound.h"
#include "gridfill/client.h"

namespace gridfill {

// A query's parameter or a header.
using NamedValue = std::pair<std::string, std::string>;

struct HttpRequest {
  // The values of all headers of that name, with commas between them.
  std::string Header(std::string_view name) const;
  // These two are as they were sent.
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string_view query() const;

  MemoryBound::Charge memory;  // for all that is held on its behalf
  std::string method;
  std::string target;
  std::vector<NamedValue> headers;
  absl::Cord body;
  std::string id;      // printable ASCII: the caller's X-Request-Id, or a fresh one
  std::string caller;  // its connection, or the address that a trusted proxy gave
  Canceller hang_up;   // fires if the caller leaves before its reply
};

struct HttpReply {
  int status = 200;
  std::string content_type;
  absl::Cord body;
  std::vector<NamedValue> headers;  // their values are printable ASCII
  std::string cause;                // of a failure, for the log; the caller may be told less
};

// The JSON reply of every failure, with its gRPC and its HTTP status. `message` may be any bytes.
HttpReply ErrorReply(const HttpRequest& request, absl::StatusCode code, int status,
                     std::string_view message);

std::string PercentDecoded(std::string_view text);
// Decoded, in the order given and with its repeats.
std::vector<NamedValue> ParseQuery(std::string_view query);
// The items of a header such as "a, b,", without their spaces.
std::vector<std::string_view> SplitList(std::string_view header, char separator = ',');

}  // namespace gridfill
