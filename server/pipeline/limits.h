// How much a request, and all requests together, may ask for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/codec/registry.h"

namespace gridfill {

inline constexpr int kMaxMatrixSide = 1 << 24;
// The bounds on what one call may send before it is read.
inline constexpr int64_t kLeastPrefetchBytes = 64 << 10;
inline constexpr int64_t kMostPrefetchBytes = 4 << 20;

// Before SettleLimits, 0 asks for the default.
struct Limits {
  int64_t message_bytes = 0;
  int64_t image_pixels = 0;
  int64_t work_bytes = 0;
  int64_t cost_ns = 0;  // the estimated computing time of one request's steps
  // The same with its codecs. It is `cost_ns` if that was given. Computed, not a flag.
  int64_t total_cost_ns = 0;
  int read_slots = 0;
  FormatSet formats = kDefaultFormats;  // those that are decoded
  // What all open calls together may send before they are read. Computed, not a flag.
  int64_t prefetch_budget_bytes = 0;
};

struct MachineMemory {
  int64_t host_bytes;
  int64_t device_bytes;  // 0 without a device
};

// Fills in the defaults, lowering those that the work budget could not honour, and returns a
// warning for each one lowered, and for a budget past the machine's memory. Limits that were given
// stay as they are.
std::vector<std::string> SettleLimits(MachineMemory memory, Limits& limits);

// Refuses a result that would not fit a message, with its metrics.
absl::Status CheckResultSize(int64_t size_bytes, const Limits& limits, size_t launches = 0);

}  // namespace gridfill
