// `gridfill gateway`, which answers HTTP requests by calling a server.
#pragma once

#include <string>

#include "CLI/CLI.hpp"
#include "client/cli/session.h"

namespace gridfill {

struct GatewayArguments {
  std::string host = "127.0.0.1";
  int port = 8080;
  int max_body_mib = 64;
  int max_connections = 128;
  double io_timeout_s = 60;
};

void AddGatewayOptions(CLI::App& command, GatewayArguments& arguments);

// Serves until a signal ends the program. Requests in progress are answered first.
absl::Status RunGateway(const Session& session, const GatewayArguments& arguments);

}  // namespace gridfill
