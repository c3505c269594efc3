#include "client/cli/gateway/routes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "client/cli/gateway/request.h"
#include "client/cli/json.h"
#include "client/cli/report.h"

namespace gridfill {
namespace {

using Code = absl::StatusCode;

CallOptions CallFor(const Session& session, const HttpRequest& request) {
  // Waiting out a busy server would hold the caller's connection and body, so the caller retries.
  return {.timeout = session.call.timeout,
          .request_id = request.id,
          .bulk = request.bulk,
          .token = request.token,
          .retry_when_busy = false};
}

HttpReply FailureReply(const Session& session, const absl::Status& status, const std::string& id) {
  const auto reply = [&](int http_status, std::string_view message,
                         std::vector<NamedValue> headers = {}) {
    HttpReply error = ErrorReply(status.code(), http_status, message, id);
    error.headers = std::move(headers);
    return error;
  };
  switch (status.code()) {
    case Code::kInvalidArgument:
      return reply(400, status.message());
    case Code::kUnauthenticated:
      return reply(401, status.message(), {{"WWW-Authenticate", "Bearer"}});
    case Code::kResourceExhausted:
      if (const std::optional<absl::Duration> wait = RetryDelayOf(status)) {
        const int64_t wait_s = absl::ToInt64Seconds(absl::Ceil(*wait, absl::Seconds(1)));
        return reply(503, status.message(), {{"Retry-After", absl::StrCat(wait_s)}});
      }
      return reply(413, status.message());
    case Code::kDeadlineExceeded:
      return reply(504, absl::StrCat("the server did not answer within the gateway's --timeout of ",
                                     absl::FormatDuration(session.call.timeout)));
    case Code::kInternal:
      return reply(500, status.message());
    default:
      break;
  }
  // The cause names the server's address, which is for the operator and not the caller.
  Complain(Explain(status, session.server));
  if (absl::IsUnavailable(status) || absl::IsCancelled(status)) {
    return reply(503, "the server is unavailable", {{"Retry-After", "1"}});
  }
  return reply(502, "the gateway cannot use its server. Its log has the cause");
}

std::string ServerTiming(const v1::LaunchMetrics& metrics) {
  const std::pair<const char*, double> stages_us[] = {
      {"read_wait", metrics.read_wait_us()}, {"read", metrics.read_us()},
      {"plan", metrics.plan_us()},           {"admit_wait", metrics.admit_wait_us()},
      {"queue", metrics.queue_us()},         {"decode", metrics.decode_us()},
      {"compute", metrics.compute_us()},     {"encode", metrics.encode_us()},
      {"total", metrics.total_us()}};
  std::string header;
  for (const auto& [name, time_us] : stages_us) {
    absl::StrAppendFormat(&header, "%s%s;dur=%.3f", header.empty() ? "" : ", ", name,
                          time_us / 1000);
  }
  return header;
}

// Each format's name in the proto is also its media subtype.
std::string MediaType(v1::ImageFormat format) {
  const std::string_view name = absl::StripPrefix(v1::ImageFormat_Name(format), "IMAGE_FORMAT_");
  return "image/" + absl::AsciiStrToLower(name);
}

HttpReply Process(const Session& session, int64_t max_body_bytes, HttpRequest http) {
  const absl::StatusOr<v1::ProcessRequest> request =
      ProcessRequestFor(http.query, std::move(http.parts), max_body_bytes);
  if (!request.ok()) return FailureReply(session, request.status(), http.id);
  const auto response = session.client.Process(*request, CallFor(session, http));
  if (!response.ok()) return FailureReply(session, response.status(), http.id);
  if (response->results_size() != 1) {
    return FailureReply(session, absl::UnknownError("the server's reply has no image"), http.id);
  }
  const v1::Result& result = response->results(0);
  return {200,
          MediaType(result.format()),
          std::string(result.image().encoded()),
          {{"Server-Timing", ServerTiming(response->metrics())},
           {"Gridfill-Width", absl::StrCat(result.width())},
           {"Gridfill-Height", absl::StrCat(result.height())}}};
}

HttpReply Inspect(const Session& session, HttpRequest http) {
  const auto request = InspectRequestFor(http.query, std::move(http.parts));
  if (!request.ok()) return FailureReply(session, request.status(), http.id);
  const auto response = session.client.Inspect(*request, CallFor(session, http));
  if (!response.ok()) return FailureReply(session, response.status(), http.id);
  return {200, "application/json", JsonLine(ToJson(response->source()))};
}

HttpReply Info(const Session& session, const HttpRequest& http) {
  const auto info = session.client.GetServerInfo(CallFor(session, http));
  if (!info.ok()) return FailureReply(session, info.status(), http.id);
  return {200, "application/json", JsonLine(ToJson(*info))};
}

HttpReply Health(const Session& session, const HttpRequest& http) {
  const absl::Status status = session.client.CheckHealth(CallFor(session, http));
  if (!status.ok()) return FailureReply(session, status, http.id);
  return {200, "application/json", JsonLine({{"serving", true}})};
}

}  // namespace

std::vector<HttpRoute> GatewayRoutes(const Session& session, const HttpLimits& limits) {
  return {
      {"POST", "/process",
       [&session, limits](HttpRequest http) {
         return Process(session, limits.body_bytes, std::move(http));
       }},
      {"POST", "/inspect",
       [&session](HttpRequest http) { return Inspect(session, std::move(http)); }},
      {"GET", "/info", [&session](const HttpRequest& http) { return Info(session, http); }},
      {"GET", "/health", [&session](const HttpRequest& http) { return Health(session, http); }}};
}

}  // namespace gridfill
