#include "client/cli/gateway/command.h"

#include <curl/curl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <functional>
#include <iostream>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cli/escape.h"
#include "client/cli/gateway/http/server.h"
#include "client/cli/gateway/routes.h"
#include "client/cli/gateway/urls/images.h"
#include "client/cli/gateway/urls/signature.h"
#include "client/cli/interrupt.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

bool IsLoopback(const std::string& host) {
  return host == "localhost" || host == "::1" || host.starts_with("127.");
}

// Raises the limit on open files as far as it goes. Some stay free, for fetches and refusals.
int ConnectionsThatFit(int wanted) {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return static_cast<int>(
      std::min<rlim_t>(wanted, files.rlim_max - std::min<rlim_t>(files.rlim_max / 2, 1024)));
}

HttpOptions HttpOptionsOf(const GatewayArguments& arguments) {
  HttpOptions options = {.body_bytes = int64_t{arguments.max_body_mib} << 20,
                         .memory_bytes = int64_t{arguments.max_memory_mib} << 20,
                         .connections = ConnectionsThatFit(arguments.max_connections),
                         .io_timeout = absl::Seconds(arguments.io_timeout_s),
                         .allowed_origins = arguments.allowed_origins,
                         .logs_requests = !arguments.no_access_log};
  for (const std::string& proxy : arguments.trusted_proxies) options.proxies.Add(proxy);
  return options;
}

absl::Status AddImageUrls(const GatewayArguments& arguments, Upstream& upstream, Site& site) {
  const std::string& place = arguments.source;
  const bool is_remote =
      absl::StartsWithIgnoreCase(place, "http://") || absl::StartsWithIgnoreCase(place, "https://");
  absl::StatusOr<std::unique_ptr<Source>> source =
      is_remote ? OpenOrigin(place, arguments.source_ca) : OpenFolder(place);
  if (!source.ok())
    return absl::InvalidArgumentError(absl::StrCat("--source: ", source.status().message()));
  const ImageUrls urls = {*std::move(source),      is_remote,
                          arguments.key,           arguments.images_token,
                          site.options.body_bytes, absl::Seconds(arguments.fetch_timeout_s),
                          arguments.max_age_s};
  site.routes.push_back({"GET", absl::StrCat(kImagesPrefix, "*"),
                         std::bind_front(&ImageUrls::Answer, urls, std::ref(upstream))});
  return absl::OkStatus();
}

}  // namespace

absl::Status RunGateway(const ClientOptions& client, const GatewayArguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // an origin that hangs up, or a closed log, must not end it
  curl_global_init(CURL_GLOBAL_DEFAULT);
  const int threads = std::clamp<int>(std::thread::hardware_concurrency() / 2, 2, 8);
  Upstream upstream(client, threads);
  Site site(HttpOptionsOf(arguments));
  AddRoutes(upstream, site);
  if (!arguments.source.empty()) {
    RETURN_IF_ERROR(AddImageUrls(arguments, upstream, site));
  }
  const std::string& host = arguments.host;
  const auto server = HttpServer::Start(host, arguments.port, threads, site);
  if (!server.ok()) return server.status();
  const OnInterrupt finish_requests([&] {
    (*server)->StopListening();
    const absl::Time deadline = absl::Now() + absl::Seconds(arguments.shutdown_grace_s);
    while (site.open_requests > 0 && absl::Now() < deadline && InterruptCount() < 2)
      absl::SleepFor(absl::Milliseconds(10));
    site.telemetry.Flush();
  });
  if (!IsLoopback(host))
    std::cerr << "gridfill: other machines can reach this address, and the gateway has no TLS\n";
  std::cerr << Printable(absl::StrCat("Serving on http://",
                                      absl::StrContains(host, ':') ? "[" + host + "]" : host, ":",
                                      (*server)->port(), " for the server at ", client.server)) +
                   "\n";
  while (true) pause();
}

absl::Status RunSign(const SignArguments& arguments) {
  for (const std::string& url : arguments.urls) {
    const absl::StatusOr<std::string> signed_url = Sign(url, arguments.key);
    if (!signed_url.ok()) return signed_url.status();
    std::cout << Printable(*signed_url) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace gridfill
