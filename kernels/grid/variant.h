// Kernels and their work, as the host sees them.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {

// A kernel with a block shape and a tile shape. Variants live as long as the process.
struct Variant {
  std::string name;
  void (*kernel)(Grid) = nullptr;
  Extent block;
  Extent tile;
  // A small launch may use any lower multiple of this as its tiles' height. 0 keeps the height.
  int min_tile_height = 0;
  // The tiles of a large launch's last items shrink toward this height, a multiple of the one
  // above. 0 keeps them all alike.
  int last_tile_height = 0;
  int dynamic_shared_bytes = 0;
  int min_architecture = 75;
  // Variants with the same kin, if it is not empty, can run each other's items.
  std::string kin;
};

// A piece of one request. Those of the same variant can share a launch.
struct WorkItem {
  template <typename Params>
  WorkItem(const Variant& kernel, Extent extent, const Params& params) : variant(&kernel) {
    static_assert(std::is_trivially_copyable_v<Params> && sizeof params <= sizeof entry.params);
    std::memcpy(entry.params, &params, sizeof params);
    entry.extent = extent;
  }

  Entry entry{};
  const Variant* variant;
  bool pinned = true;  // to that variant, rather than to its kin
  // Read-only words for the kernel, or null. A launch uploads equal tables once.
  std::shared_ptr<const std::vector<uint32_t>> constants;
  // How long one of its blocks runs, relative to others of the variant. The longest start first.
  int depth = 0;
  // A rough guess at its time on a data-centre card, which bounds bands and batches.
  int64_t cost_ns = 0;
};

// The most that a planner puts into one item, where the work can be cut that finely.
inline constexpr int64_t kBandCostNs = 400'000;

inline std::string ShapeName(Extent shape) {
  return std::to_string(shape.width) + "x" + std::to_string(shape.height);
}

}  // namespace gridfill
