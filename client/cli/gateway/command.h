// `gridfill gateway`, which answers HTTP requests by calling a server, and `gridfill sign`.
#pragma once

#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "gridfill/client.h"

namespace gridfill {

struct GatewayArguments {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> trusted_proxies;
  bool no_access_log = false;

  std::string source;
  std::string source_ca = "/etc/ssl/certs/ca-certificates.crt";
  std::string key;
  bool unsigned_urls = false;
  std::string images_token;
  int max_age_s = 86'400;

  int max_body_mib = 64;
  int max_memory_mib = 1024;
  int max_connections = 16'384;
  double io_timeout_s = 60;
  double fetch_timeout_s = 10;
  double shutdown_grace_s = 25;
};

void AddGatewayOptions(CLI::App& command, GatewayArguments& arguments);

// Serves until a signal ends the program. Requests in progress are answered first.
absl::Status RunGateway(const ClientOptions& client, const GatewayArguments& arguments);

struct SignArguments {
  std::string key;
  std::vector<std::string> urls;
};

void AddSignOptions(CLI::App& command, SignArguments& arguments);
absl::Status RunSign(const SignArguments& arguments);

}  // namespace gridfill
