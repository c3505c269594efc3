#include "kernels/grid/occupancy.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace gridfill {
namespace {

constexpr int kMaxRegistersPerThread = 255;
constexpr int kRegisterUnit = 256;  // a warp's share is a multiple of this
constexpr int kRegisterFiles = 4;   // one for each scheduler; a warp cannot span two

int Warps(const BlockNeeds& block) {
  return CeilDiv(block.shape.width * block.shape.height, kWarpLanes);
}

int WarpsThatRegistersHold(const SmLimits& sm, const BlockNeeds& block) {
  if (sm.registers == 0 || block.registers_per_thread == 0) return INT32_MAX;
  const int per_warp = RoundUp(block.registers_per_thread * kWarpLanes, kRegisterUnit);
  return sm.registers / kRegisterFiles / per_warp * kRegisterFiles;
}

int64_t TakenSharedBytes(const SmLimits& sm, const BlockNeeds& block) {
  return RoundUp<int64_t>(int64_t{block.shared_bytes} + sm.reserved_shared_bytes_per_block,
                          sm.shared_unit_bytes);
}

}  // namespace

const std::vector<KnownCards>& AllKnownCards() {
  static const auto* const cards = new std::vector<KnownCards>{
      {{"T4", "sm_75"}, 75, {1024, 16, 65536, 64 << 10, 0, 256}},
      {{"A30", "A100", "sm_80"}, 80, {2048, 32, 65536, 164 << 10, 1024}},
      {{"A10", "A40", "sm_86"}, 86, {1536, 16, 65536, 100 << 10, 1024}},
      {{"L4", "L40S", "sm_89"}, 89, {1536, 24, 65536, 100 << 10, 1024}},
      {{"H100", "H200", "sm_90"}, 90, {2048, 32, 65536, 228 << 10, 1024}},
      {{"B200", "sm_100"}, 100, {2048, 32, 65536, 228 << 10, 1024}}};
  return *cards;
}

std::string WhyIllegal(const SmLimits& sm, const BlockNeeds& block) {
  using std::to_string;
  if (std::min(block.shape.width, block.shape.height) < 1) return "a block needs a thread";
  const int64_t threads = int64_t{block.shape.width} * block.shape.height;
  const int most_threads = std::min(sm.threads_per_block, sm.threads / kWarpLanes * kWarpLanes);
  if (threads > most_threads) {
    return to_string(threads) + " threads are past the limit of " + to_string(most_threads) +
           " for a block";
  }
  if (block.registers_per_thread > kMaxRegistersPerThread) {
    return to_string(block.registers_per_thread) + " registers are past the limit of " +
           to_string(kMaxRegistersPerThread) + " for a thread";
  }
  if (const int warps = WarpsThatRegistersHold(sm, block); warps < Warps(block)) {
    return "at " + to_string(block.registers_per_thread) + " registers a thread, an SM holds " +
           to_string(warps * kWarpLanes) + " threads, and the block has " + to_string(threads);
  }
  if (sm.shared_bytes > 0 && TakenSharedBytes(sm, block) > sm.shared_bytes) {
    return "the block takes " + to_string(TakenSharedBytes(sm, block)) +
           " bytes of shared memory, and an SM has " + to_string(sm.shared_bytes);
  }
  return "";
}

Occupancy OccupancyOf(const SmLimits& sm, const BlockNeeds& block) {
  struct Bound {
    const char* resource;
    int blocks;
  };
  const int threads = block.shape.width * block.shape.height;
  const int warps = Warps(block);
  const int warp_slots = sm.threads / kWarpLanes;
  const auto shared_bytes = static_cast<int>(TakenSharedBytes(sm, block));
  const std::array<Bound, 4> bounds = {{
      {"warp slots", warp_slots / warps},
      {"block slots", sm.blocks == 0 ? INT32_MAX : sm.blocks},
      {"registers", WarpsThatRegistersHold(sm, block) / warps},
      {"shared memory",
       sm.shared_bytes == 0 || shared_bytes == 0 ? INT32_MAX : sm.shared_bytes / shared_bytes},
  }};
  const int blocks = std::ranges::min(bounds, {}, &Bound::blocks).blocks;
  Occupancy occupancy = {.warps_per_block = warps,
                         .idle_lanes_per_block = warps * kWarpLanes - threads,
                         .blocks = blocks,
                         .threads = blocks * threads,
                         .warps = blocks * warps,
                         .thread_share = static_cast<double>(blocks * threads) / sm.threads,
                         .warp_share = static_cast<double>(blocks * warps) / warp_slots};
  for (const Bound& bound : bounds) {
    if (bound.blocks == blocks) occupancy.limited_by.emplace_back(bound.resource);
  }
  return occupancy;
}

std::vector<Rect> ThreadsOfWarp(Extent shape, int warp) {
  std::vector<Rect> parts;
  const int end = std::min((warp + 1) * kWarpLanes, shape.width * shape.height);
  for (int thread = warp * kWarpLanes; thread < end;) {
    const int x = thread % shape.width;
    const int width = std::min(shape.width - x, end - thread);
    const int rows = width == shape.width ? (end - thread) / width : 1;
    parts.push_back({x, thread / shape.width, width, rows});
    thread += width * rows;
  }
  return parts;
}

}  // namespace gridfill
