// Load on the HTTP gateway, from wrk.
#pragma once

#include "bench/child_server.h"
#include "bench/work.h"

namespace gridfill {

// Starts a gateway for `server`, posts the files in turn, and returns the OK replies a second.
// `work` has one width. wrk must be on the path.
absl::StatusOr<double> RunWrk(const ChildServer& server, const UploadWork& work, int callers,
                              double seconds);

}  // namespace gridfill
