// HTTP requests and replies as plain values, so that only http_server.cc sees the HTTP library.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace gridfill {

// A query's parameter, a form's field or a header.
using NamedValue = std::pair<std::string, std::string>;

struct HttpRequest {
  std::string id;     // printable ASCII: the caller's X-Request-Id, or a fresh one
  std::string token;  // from "Authorization: Bearer TOKEN", or empty
  bool bulk = false;
  std::vector<NamedValue> query;  // decoded, in the order given
  // The fields of a form upload. Any other body is one part with no name.
  std::vector<NamedValue> parts;
};

struct HttpReply {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<NamedValue> headers;
};

// The JSON reply of every failure, with its gRPC and its HTTP status. `message` may be any bytes.
HttpReply ErrorReply(absl::StatusCode code, int status, std::string_view message,
                     std::string_view request_id);

}  // namespace gridfill
