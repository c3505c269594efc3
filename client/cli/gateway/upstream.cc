#include "client/cli/gateway/upstream.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "client/cli/report.h"

namespace gridfill {
namespace {

using Code = absl::StatusCode;

CallOptions CallFor(const HttpRequest& http) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string authorization = http.Header("Authorization");
  // Waiting out a busy server would hold the caller's connection and body, so the caller retries.
  CallOptions call = {.request_id = http.id,
                      .bulk = absl::EqualsIgnoreCase(http.Header("Gridfill-Priority"), "bulk"),
                      .retry_when_busy = false,
                      .caller = http.caller,
                      .canceller = http.hang_up,
                      .traceparent = http.Header("traceparent").substr(0, 256)};
  if (absl::StartsWithIgnoreCase(authorization, kScheme))
    call.token = absl::StripAsciiWhitespace(std::string_view(authorization).substr(kScheme.size()));
  return call;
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

}  // namespace

Upstream::Upstream(const ClientOptions& options, int connections) : options_(options) {
  while (std::ssize(clients_) < connections) clients_.emplace_back(options);
}

Async<absl::StatusOr<v1::ProcessResponse>> Upstream::Process(const HttpRequest& http,
                                                             v1::ProcessRequest request,
                                                             const std::string* token) {
  CallOptions call = CallFor(http);
  if (token != nullptr) call.token = *token;
  auto response = co_await Await<absl::StatusOr<v1::ProcessResponse>>(
      [&](auto done) { NextClient().ProcessAsync(std::move(request), std::move(done), call); });
  if (response.ok() && response->results_size() != 1)
    co_return absl::UnknownError("the server's reply has no image");
  if (token != nullptr && absl::IsUnauthenticated(response.status()))
    co_return absl::UnknownError("the server wants a token, which --images-token-file must hold");
  co_return response;
}

Async<absl::StatusOr<v1::InspectResponse>> Upstream::Inspect(const HttpRequest& http,
                                                             v1::InspectRequest request) {
  co_return co_await Await<absl::StatusOr<v1::InspectResponse>>([&](auto done) {
    NextClient().InspectAsync(std::move(request), std::move(done), CallFor(http));
  });
}

Async<absl::StatusOr<v1::GetServerInfoResponse>> Upstream::GetServerInfo(const HttpRequest& http) {
  co_return co_await Await<absl::StatusOr<v1::GetServerInfoResponse>>(
      [&](auto done) { NextClient().GetServerInfoAsync(std::move(done), CallFor(http)); });
}

Async<absl::Status> Upstream::CheckHealth(const HttpRequest& http) {
  co_return co_await Await<absl::Status>(
      [&](auto done) { NextClient().CheckHealthAsync(std::move(done), CallFor(http)); });
}

HttpReply Upstream::FailureReply(const HttpRequest& http, const absl::Status& status) {
  const auto reply = [&](int http_status, std::string_view message) {
    return ErrorReply(http, status.code(), http_status, message);
  };
  if (http.hang_up.cancelled()) return {};
  switch (status.code()) {
    case Code::kInvalidArgument:
      return reply(400, status.message());
    case Code::kUnauthenticated: {
      HttpReply refusal = reply(401, status.message());
      refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
      return refusal;
    }
    case Code::kResourceExhausted:
      if (const std::optional<absl::Duration> wait = RetryDelayOf(status)) {
        HttpReply busy = reply(503, status.message());
        std::ranges::find(busy.headers, "Retry-After", &NamedValue::first)->second =
            absl::StrCat(absl::ToInt64Seconds(absl::Ceil(*wait, absl::Seconds(1))));
        return busy;
      }
      return reply(413, status.message());
    case Code::kDeadlineExceeded:
      return reply(504, absl::StrCat("the server did not answer within the gateway's --timeout of ",
                                     absl::FormatDuration(options_.timeout)));
    case Code::kInternal:
      return reply(500, status.message());
    default:
      break;
  }
  // The cause names the server's address, which is for the operator and not the caller.
  const absl::Status cause = Explain(status, options_.server);
  if (const int64_t now_s = absl::ToUnixSeconds(absl::Now());
      complained_at_s_.exchange(now_s) != now_s)
    Complain(cause);
  HttpReply failure = absl::IsUnavailable(status) || absl::IsCancelled(status)
                          ? reply(503, "the server is unavailable")
                          : reply(502, "the gateway cannot use its server. Its log has the cause");
  failure.cause = cause.message();
  return failure;
}

HttpReply ImageReply(const v1::ProcessResponse& response) {
  const v1::Result& result = response.results(0);
  return {200,
          MediaType(result.format()),
          result.image().encoded(),
          {{"Server-Timing", ServerTiming(response.metrics())},
           {"Gridfill-Width", absl::StrCat(result.width())},
           {"Gridfill-Height", absl::StrCat(result.height())}}};
}

}  // namespace gridfill
