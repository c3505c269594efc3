// GET /images/PATH?STEPS&signature=HEX
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/time/time.h"
#include "client/cli/gateway/upstream.h"
#include "client/cli/gateway/urls/source.h"

namespace gridfill {

struct ImageUrls {
  Async<HttpReply> Answer(Upstream& upstream, HttpRequest& http) const;

  std::shared_ptr<Source> source;
  bool is_remote = false;
  std::string key;         // empty if URLs need no signature
  std::string token;       // for the server, as a browser can send none
  int64_t most_bytes = 0;  // of all the files that one URL names
  absl::Duration fetch_timeout;
  int max_age_s = 0;
};

}  // namespace gridfill
