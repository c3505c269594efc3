// How large the server's lossy files are beside the libraries', at equal quality.
#pragma once

#include "bench/service_rows.h"

namespace gridfill {

// For the pictures in `folder`. Prints a row for each format and measure of quality.
absl::Status RunSizes(const ServiceOptions& options, const std::string& folder);

}  // namespace gridfill
