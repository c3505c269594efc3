// `gridfill occupancy`: how blocks of a shape fill an SM.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "client/cli/session.h"
#include "kernels/grid/occupancy.h"

namespace gridfill {

struct OccupancyArguments {
  std::string card;
  std::vector<Extent> shapes;
  int registers_per_thread = 0;
  int shared_bytes = 0;
  std::vector<std::pair<int SmLimits::*, int>> given_limits;
};

void AddOccupancyOptions(CLI::App& command, OccupancyArguments& arguments);

// Asks the server for its card, unless one is named or an SM's threads and blocks are both given.
absl::Status RunOccupancy(const Session& session, const OccupancyArguments& arguments);

}  // namespace gridfill
