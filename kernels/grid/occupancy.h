// How many blocks of a kernel an SM holds at once, and what stops it holding more. Plain
// arithmetic, by the rules of cards from Turing on.
#pragma once

#include <string>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {

inline constexpr int kWarpLanes = 32;

// The defaults are those that no card from Turing on departs from. 0 is no limit.
struct SmLimits {
  int threads = 0;
  int blocks = 0;
  int registers = 65536;
  int shared_bytes = 0;
  int reserved_shared_bytes_per_block = 0;  // the driver's own
  int shared_unit_bytes = 128;              // a block's share is a multiple of this
  int threads_per_block = 1024;
};

// Cards that share an SM's limits.
struct KnownCards {
  std::vector<std::string> names;
  int architecture;  // such as 90, for sm_90
  SmLimits sm;
};
const std::vector<KnownCards>& AllKnownCards();

// What one block takes.
struct BlockNeeds {
  Extent shape;
  int registers_per_thread = 0;
  int shared_bytes = 0;
};

struct Occupancy {
  int warps_per_block = 0;
  int idle_lanes_per_block = 0;
  // Resident on one SM.
  int blocks = 0;
  int threads = 0;
  int warps = 0;
  double thread_share = 0;  // of the SM's slots
  double warp_share = 0;
  // Each resource that allows no more blocks than that.
  std::vector<std::string> limited_by;
};

// Why no such block can be launched, or nothing if one can. `sm.threads` is at least a warp.
std::string WhyIllegal(const SmLimits& sm, const BlockNeeds& block);

// For a block that can be launched.
Occupancy OccupancyOf(const SmLimits& sm, const BlockNeeds& block);

// The threads of one warp, as rectangles of (threadIdx.x, threadIdx.y) in the order of its lanes.
std::vector<Rect> ThreadsOfWarp(Extent shape, int warp);

}  // namespace gridfill
