// A sweep that finds cliffs: places where a slightly different request costs far more.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace gridfill {

// Prints the server's computing time for lone requests, a line for each series, and marks the
// jumps.
absl::Status RunCliffs(const std::string& backend);

}  // namespace gridfill
