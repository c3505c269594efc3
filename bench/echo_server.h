// The most that gRPC can do for a Blur call: send its bytes straight back.
#pragma once

#include <string>

namespace gridfill {

// Serves until killed. If `guarded`, it takes a read slot before each payload, as the server does.
int RunEchoServer(const std::string& address, bool guarded);

}  // namespace gridfill
