#include "client/cli/gateway/command.h"

#include <cstdint>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "client/cli/escape.h"
#include "client/cli/gateway/http_server.h"
#include "client/cli/gateway/routes.h"
#include "client/cli/interrupt.h"
#include "client/cli/options.h"

namespace gridfill {
namespace {

void SetAddress(const std::string& address, GatewayArguments& arguments) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || colon == 0 || absl::StrContains(address, '/') ||
      !absl::SimpleAtoi(address.substr(colon + 1), &arguments.port) || arguments.port < 0 ||
      arguments.port > 65'535) {
    throw CLI::ValidationError("--listen",
                               "expected HOST:PORT, such as 127.0.0.1:8080, but got " + address);
  }
  const bool bracketed = address.front() == '[' && address[colon - 1] == ']';
  arguments.host = bracketed ? address.substr(1, colon - 2) : address.substr(0, colon);
}

bool IsLoopback(const std::string& host) {
  return host == "localhost" || host == "::1" || host.starts_with("127.");
}

}  // namespace

void AddGatewayOptions(CLI::App& command, GatewayArguments& arguments) {
  Add<std::string>(command, "--listen", "HOST:PORT",
                   "Where to serve HTTP. Port 0 picks a free port",
                   [&](const std::string& address) { SetAddress(address, arguments); })
      ->default_str(absl::StrCat(arguments.host, ":", arguments.port));
  command.option_defaults()->group("Limits")->always_capture_default();
  command.add_option("--max-body-mib", arguments.max_body_mib, "The largest request body")
      ->check(CLI::Range(1, 1000).description(""));
  command
      .add_option("--max-connections", arguments.max_connections,
                  "The most connections open at once. Others get status 503")
      ->check(CLI::Range(1, 4096).description(""));
  command
      .add_option("--io-timeout", arguments.io_timeout_s,
                  "Seconds that a caller has to send its request, and again to receive the reply")
      ->check(CLI::Range(0.1, 86400.0).description(""));
  command.footer(
      "POST an image to /process. The query takes the options of `gridfill process`.\n"
      "GET /health and GET /info answer in JSON.\n\n"
      "Example:\n"
      "  curl --fail --data-binary @photo.jpg -o small.webp \\\n"
      "    'http://127.0.0.1:8080/process?resize=800&format=webp'");
}

absl::Status RunGateway(const Session& session, const GatewayArguments& arguments) {
  const HttpLimits limits = {int64_t{arguments.max_body_mib} << 20, arguments.max_connections,
                             absl::Seconds(arguments.io_timeout_s)};
  const auto server =
      HttpServer::Bind(arguments.host, arguments.port, limits, GatewayRoutes(session, limits));
  if (!server.ok()) return server.status();
  absl::Notification finished;
  const OnInterrupt finish_requests([&] {
    (*server)->Stop();
    finished.WaitForNotification();
  });
  const std::string& host = arguments.host;
  if (!IsLoopback(host)) {
    std::cerr << "gridfill: other machines can reach this address, and the gateway has no TLS\n";
  }
  std::cerr << Printable(absl::StrCat("Serving on http://",
                                      absl::StrContains(host, ':') ? "[" + host + "]" : host, ":",
                                      (*server)->port(), " for the server at ", session.server)) +
                   "\n";
  const absl::Status status = (*server)->Serve();
  finished.Notify();
  return status;
}

}  // namespace gridfill
