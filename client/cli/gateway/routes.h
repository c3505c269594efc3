// What the gateway answers at each path, by calling the server.
#pragma once

#include <vector>

#include "client/cli/gateway/http_server.h"
#include "client/cli/session.h"

namespace gridfill {

// `session` must outlive the routes.
std::vector<HttpRoute> GatewayRoutes(const Session& session, const HttpLimits& limits);

}  // namespace gridfill
