#include "client/cli/gateway/http/site.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace gridfill {

Site::Site(HttpOptions given)
    : options(std::move(given)), memory(options.memory_bytes), telemetry(options.logs_requests) {}

const HttpRoute* Site::RouteOf(const HttpRequest& request) const {
  const auto found = std::ranges::find_if(routes, [path = request.path()](const HttpRoute& route) {
    return route.path.ends_with('*') ? path.starts_with(absl::StripSuffix(route.path, "*"))
                                     : path == route.path;
  });
  return found == routes.end() ? nullptr : &*found;
}

std::optional<HttpReply> Site::ReplyAtOnce(const HttpRequest& request) const {
  const HttpRoute* route = RouteOf(request);
  if (route != nullptr && route->method == (request.method == "HEAD" ? "GET" : request.method))
    return std::nullopt;
  if (route != nullptr && request.method == "OPTIONS" && !options.allowed_origins.empty()) {
    return HttpReply{.status = 204,
                     .headers = {{"Access-Control-Allow-Methods", route->method},
                                 {"Access-Control-Allow-Headers", "Authorization, *"},
                                 {"Access-Control-Max-Age", "86400"}}};
  }
  std::string offer = "the gateway serves";
  for (const HttpRoute& known : routes) {
    if (!absl::StrContains(known.path, '.'))
      absl::StrAppend(&offer, &known == routes.data() ? " " : ", ", known.method, " ", known.path);
  }
  if (route == nullptr) return ErrorReply(request, absl::StatusCode::kNotFound, 404, offer);
  HttpReply reply = ErrorReply(request, absl::StatusCode::kUnimplemented, 405, offer);
  reply.headers.emplace_back("Allow", route->method);
  return reply;
}

void Site::Complete(const HttpRequest& request, HttpReply& reply) const {
  std::vector<NamedValue>& headers = reply.headers;
  headers.emplace_back("X-Request-Id", request.id);
  headers.emplace_back("X-Content-Type-Options", "nosniff");
  const std::vector<std::string>& origins = options.allowed_origins;
  if (origins.empty()) return;
  auto allowed = std::ranges::find(origins, "*");
  if (allowed == origins.end()) {
    allowed = std::ranges::find(origins, request.Header("Origin"));
    const auto vary = std::ranges::find(headers, "Vary", &NamedValue::first);
    vary == headers.end() ? void(headers.emplace_back("Vary", "Origin"))
                          : void(vary->second += ", Origin");
  }
  if (allowed == origins.end()) return;
  headers.emplace_back("Access-Control-Allow-Origin", *allowed);
  headers.emplace_back("Access-Control-Expose-Headers", "*");
  headers.emplace_back("Timing-Allow-Origin", *allowed);
}

}  // namespace gridfill
