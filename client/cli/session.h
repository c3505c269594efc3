// What every subcommand gets from the options that they share.
#pragma once

#include <string>

#include "gridfill/client.h"

namespace gridfill {

struct Session {
  Client client;
  std::string server;
  CallOptions call;
  bool json;
};

}  // namespace gridfill
