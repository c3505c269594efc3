// The server's flags, from its environment and its command line.
#pragma once

#include <string>

#include "server/backend/backend.h"
#include "server/pipeline/limits.h"
#include "server/rpc/rpc_server.h"

namespace gridfill {

struct ServerFlags {
  std::string backend = "auto";
  int device = 0;
  std::string metrics_listen;
  std::string log_level = "info";
  std::string log_format = "text";
  Clock::duration drain_delay = {};
  Clock::duration shutdown_grace = std::chrono::seconds(25);
  BackendOptions backend_options;
  Limits limits;
  RpcOptions rpc;
};

// Exits after --help, --version or a bad flag.
ServerFlags ParseServerFlags(int argc, char** argv);

}  // namespace gridfill
