// Kernels and their work, as the host sees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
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
  // Variants that have the same non-empty name here can run each other's items.
  std::string family;
  // Which of a request's times its launches count toward.
  enum Phase { kCompute, kDecode, kEncode } phase = kCompute;
  // True if any of its items may set WorkItem::runs_long.
  bool may_run_long = false;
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
  bool pinned = true;  // to that variant, rather than to any of its family
  // True if its launch takes milliseconds however idle the card is. Such launches get workers of
  // their own, so that other work goes on beside them.
  bool runs_long = false;
  // Read-only words for the kernel, or null. A launch uploads equal tables once.
  std::shared_ptr<const std::vector<uint32_t>> constants;
  // How long one of its blocks runs, relative to others of the variant. The longest start first.
  int depth = 0;
  // A rough guess at its time on a data-centre card, which bounds bands and batches.
  int64_t cost_ns = 0;
  // If not null, the bits that its blocks pass to Report are set here when its batch has ended.
  uint64_t* report = nullptr;
};

// The items of a round are independent, and each round needs the one before it to have ended.
using Round = std::vector<WorkItem>;
using Rounds = std::vector<Round>;

// Adds independent work to `rounds`, so that the two run side by side from round `first` on.
inline void Merge(Rounds more, Rounds& rounds, size_t first = 0) {
  rounds.resize(std::max(rounds.size(), first + more.size()));
  for (Round& round : more) {
    Round& into = rounds[first++];
    if (into.empty()) into.swap(round);
    std::ranges::move(round, std::back_inserter(into));
  }
}

// The most that a planner puts into one item, where the work can be cut that finely.
inline constexpr int64_t kBandCostNs = 400'000;

// Covers `rect` with items of whole rows, each of about kBandCostNs at most. `params.origin` tells
// the kernel where an item starts. `point_ns` is the cost of one point of the rectangle.
template <typename Params>
void AddBands(const Variant& variant, Params params, Rect rect, double point_ns, Round& round,
              const std::shared_ptr<const std::vector<uint32_t>>& constants = nullptr) {
  const double row_ns = point_ns * rect.width;
  const int band_rows = static_cast<int>(std::clamp<double>(kBandCostNs / row_ns, 1, rect.height));
  for (int y = 0; y < rect.height; y += band_rows) {
    const int rows = std::min(band_rows, rect.height - y);
    params.origin = {rect.x, rect.y + y};
    WorkItem& item = round.emplace_back(variant, Extent{rect.width, rows}, params);
    item.cost_ns = static_cast<int64_t>(rows * row_ns);
    item.constants = constants;
  }
}

inline std::string ShapeName(Extent shape) {
  return std::to_string(shape.width) + "x" + std::to_string(shape.height);
}

// For a kernel that works with blocks of any shape: a variant for each of `blocks`, named such as
// "NAME_32x8". They are never freed.
inline std::span<const Variant> BlockShapeVariants(const std::string& name, void (*kernel)(Grid),
                                                   Extent tile,
                                                   std::initializer_list<Extent> blocks,
                                                   Variant::Phase phase = Variant::kCompute) {
  auto* variants = new Variant[blocks.size()];
  for (int i = 0; const Extent block : blocks) {
    variants[i++] = {.name = name + "_" + ShapeName(block),
                     .kernel = kernel,
                     .block = block,
                     .tile = tile,
                     .phase = phase};
  }
  return {variants, blocks.size()};
}

}  // namespace gridfill
