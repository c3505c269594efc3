// Lays work items out as one grid, and as the table that describes it to the kernel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/variant.h"

namespace gridfill {

class GridLayout {
 public:
  // `items` share a variant and outlive this. `resident_blocks` is how many the card runs at once.
  GridLayout(std::span<const WorkItem> items, int resident_blocks);

  int blocks() const { return blocks_; }
  // `item` is one of the items.
  int BlocksOf(const WorkItem& item) const { return CountTiles(item.entry.extent, TileOf(item)); }
  // In the order of the grid's entries.
  std::span<const WorkItem* const> items() const { return items_; }
  // A multiple of 16.
  int64_t table_bytes() const;

  // Fills `host`, and returns the Grid that reads a copy of it at `device`.
  // The caller sets `sm_seen` and `reports`.
  Grid WriteTable(uint8_t* host, const uint8_t* device) const;

 private:
  Extent TileOf(const WorkItem& item) const {
    return {tile_.width, tile_heights_[&item - given_.data()]};
  }
  void Taper(int resident_blocks);
  int64_t first_blocks_bytes() const;

  std::span<const WorkItem> given_;
  std::vector<int> tile_heights_;       // in that order
  std::vector<const WorkItem*> items_;  // in the order of the grid
  std::vector<int> constants_offsets_words_;
  std::vector<uint32_t> constants_;
  Extent tile_;  // before tapering
  int blocks_ = 0;
};

// No less than `item` adds to any table, with its report.
int64_t MaxTableBytes(const WorkItem& item);

}  // namespace gridfill
