#include "client/cli/gateway/http.h"

#include "client/cli/json.h"

namespace gridfill {

HttpReply ErrorReply(absl::StatusCode code, int status, std::string_view message,
                     std::string_view request_id) {
  const Json error = {
      {"code", absl::StatusCodeToString(code)}, {"message", message}, {"request_id", request_id}};
  return {status, "application/json", JsonLine(error)};
}

}  // namespace gridfill
