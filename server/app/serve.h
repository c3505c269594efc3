// The life of the server process.
#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "server/app/flags.h"

namespace gridfill {

using BackendFactory =
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<Backend>>(const BackendOptions&)>;

// Serves until SIGTERM, SIGINT or the back end's failure, and returns the exit status: 0 after a
// signal, 1 if it could not start, 3 if the back end failed.
int Serve(ServerFlags flags, BackendFactory make_backend);

}  // namespace gridfill
