// What was measured of one job. The proto's LaunchMetrics describes each figure.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/clock.h"
#include "server/batching/stage_clock.h"

namespace gridfill {

struct LaunchRecord {
  std::string_view variant;  // never freed
  int grid_blocks = 0;
  int request_blocks = 0;
  int block_x = 0;
  int block_y = 0;
  int registers_per_thread = 0;
  int shared_bytes_per_block = 0;
  double occupancy = 0;
  double waves = 0;
  int sms_used = 0;
  double kernel_us = 0;
};

struct BatchRecord {
  uint64_t id = 0;  // from 1
  int size = 0;
  double upload_us = 0;
  double download_us = 0;
};

inline constexpr size_t kMaxListedLaunches = 4096;

struct JobMetrics {
  std::string decoder;
  std::string encoder;
  // For each format whose work the GPU left to the host, why it did. The texts are never freed.
  std::map<std::string_view, std::string_view> fallbacks;
  StageClock clock;
  BatchRecord batch;
  std::vector<LaunchRecord> launches;  // up to kMaxListedLaunches
};

}  // namespace gridfill
