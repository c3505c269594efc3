// What the gateway answers at each path.
#pragma once

#include "client/cli/gateway/http/site.h"
#include "client/cli/gateway/upstream.h"

namespace gridfill {

// Adds all but /images. `upstream` outlives the site.
void AddRoutes(Upstream& upstream, Site& site);

}  // namespace gridfill
