#include "kernels/grid/layout.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <ranges>
#include <string_view>
#include <unordered_map>

namespace gridfill {
namespace {

constexpr int kManyWaves = 3;

int CountBlocks(std::span<const WorkItem> items, Extent tile) {
  int blocks = 0;
  for (const WorkItem& item : items) blocks += CountTiles(item.entry.extent, tile);
  return blocks;
}

// With few waves, a part-filled one wastes much of the card. So this takes the height whose waves
// end soonest, counting a block's start as one more step of rows.
int FewWavesTileHeight(std::span<const WorkItem> items, int resident_blocks) {
  const Variant& variant = *items.front().variant;
  const int step = variant.min_tile_height;
  Extent best = variant.tile;
  if (step == 0) return best.height;
  int best_rows = INT32_MAX;
  for (Extent tile = variant.tile; tile.height >= step; tile.height -= step) {
    const int rows = CeilDiv(CountBlocks(items, tile), resident_blocks) * (tile.height + step);
    if (rows < best_rows) {
      best = tile;
      best_rows = rows;
    }
  }
  return best.height;
}

}  // namespace

GridLayout::GridLayout(std::span<const WorkItem> items, int resident_blocks)
    : given_(items), tile_(items.front().variant->tile) {
  items_.reserve(items.size());
  for (const WorkItem& item : items) items_.push_back(&item);
  std::ranges::stable_sort(items_, std::greater(), &WorkItem::depth);

  const Variant& variant = *items.front().variant;
  const bool large = CountBlocks(items, variant.tile) >= kManyWaves * resident_blocks;
  if (!large) tile_.height = FewWavesTileHeight(items, resident_blocks);
  tile_heights_.assign(items.size(), tile_.height);
  if (large && variant.last_tile_height > 0) Taper(resident_blocks);
  for (const WorkItem& item : items) blocks_ += BlocksOf(item);

  std::unordered_map<std::string_view, int> offsets_words;
  constants_offsets_words_.reserve(items_.size());
  const void* last_constants = nullptr;  // neighbours often share theirs, which saves hashing them
  int offset_words = 0;
  for (const WorkItem* item : items_) {
    if (const auto& words = item->constants; words && words.get() != last_constants) {
      last_constants = words.get();
      const std::string_view key(reinterpret_cast<const char*>(words->data()), 4 * words->size());
      const auto [place, added] = offsets_words.try_emplace(key, constants_.size());
      if (added) {
        constants_.insert(constants_.end(), words->begin(), words->end());
        constants_.resize(RoundUp<size_t>(constants_.size(), 4));
      }
      offset_words = place->second;
    }
    constants_offsets_words_.push_back(offset_words);
  }
}

// A tall tile saves a block's start, but in the last wave it leaves the card waiting. So an item's
// tiles take no more than a block's share of the rows in it and after it.
void GridLayout::Taper(int resident_blocks) {
  const Variant& variant = *given_.front().variant;
  int64_t later_rows = 0;
  for (const WorkItem* item : items_ | std::views::reverse) {
    const Extent extent = item->entry.extent;
    later_rows += int64_t{CeilDiv(extent.width, tile_.width)} * extent.height;
    const auto share = static_cast<int>(std::clamp<int64_t>(
        later_rows / resident_blocks, variant.last_tile_height, variant.tile.height));
    const int even = CeilDiv(extent.height, CeilDiv(extent.height, share));
    tile_heights_[item - given_.data()] = RoundUp(even, variant.min_tile_height);
  }
}

int64_t GridLayout::first_blocks_bytes() const {
  return RoundUp<int64_t>(4 * std::ssize(items_), 16);
}

int64_t GridLayout::table_bytes() const {
  return first_blocks_bytes() + sizeof(Entry) * items_.size() + 4 * constants_.size();
}

Grid GridLayout::WriteTable(uint8_t* host, const uint8_t* device) const {
  const int64_t entries_at = first_blocks_bytes();
  const int64_t constants_at = entries_at + sizeof(Entry) * items_.size();
  int block = 0;
  for (size_t i = 0; i < items_.size(); ++i) {
    Entry entry = items_[i]->entry;
    entry.tile_height = TileOf(*items_[i]).height;
    entry.constants_offset_words = constants_offsets_words_[i];
    std::memcpy(host + sizeof block * i, &block, sizeof block);
    std::memcpy(host + entries_at + sizeof entry * i, &entry, sizeof entry);
    block += BlocksOf(*items_[i]);
  }
  std::ranges::copy(constants_, reinterpret_cast<uint32_t*>(host + constants_at));
  return {.first_blocks = reinterpret_cast<const int*>(device),
          .entries = reinterpret_cast<const Entry*>(device + entries_at),
          .constants = reinterpret_cast<const uint32_t*>(device + constants_at),
          .entry_count = static_cast<int>(items_.size()),
          .tile = tile_};
}

int64_t MaxTableBytes(const WorkItem& item) {
  return sizeof(Entry) + 48 + (item.constants ? 4 * item.constants->size() : 0);
}

}  // namespace gridfill
