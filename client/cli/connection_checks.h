// Mistakes that gRPC would report late, or without their cause.
#pragma once

#include "absl/status/status.h"
#include "gridfill/client.h"

namespace gridfill {

// Checks the server's address and the PEM texts, without connecting. An error names the option.
absl::Status CheckConnectionOptions(const ClientOptions& options);

}  // namespace gridfill
