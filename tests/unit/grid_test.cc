#include <memory>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/grid/layout.h"

namespace gridfill {
namespace {

TEST(GridLayout, TheBlocksCoverEveryItemExactlyOnce) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int round = 0; round < 200; ++round) {
    const Variant variant = {.tile = {up_to(20), 4 * up_to(6)},
                             .min_tile_height = 4 * (round % 2),
                             .last_tile_height = round % 4 == 1 ? 4 : 0};
    std::vector<WorkItem> items;
    std::vector<std::vector<int>> visits;
    for (int i = 0, count = up_to(30); i < count; ++i) {
      const Extent extent = {up_to(50), up_to(50)};
      WorkItem& item = items.emplace_back(variant, extent, i);
      item.depth = up_to(3);
      item.constants = std::make_shared<std::vector<uint32_t>>(1 + i % 5, i % 5);
      visits.emplace_back(extent.width * extent.height);
    }
    const GridLayout layout(items, up_to(up_to(500)));
    int64_t most_bytes = 0;
    for (const WorkItem& item : items) most_bytes += MaxTableBytes(item);
    ASSERT_LE(layout.table_bytes(), most_bytes);
    std::vector<uint8_t> table(layout.table_bytes());
    const Grid grid = layout.WriteTable(table.data(), table.data());

    for (int block = 0; block < layout.blocks(); ++block) {
      const int index = FindEntry(grid.first_blocks, grid.entry_count, block);
      const Entry& entry = grid.entries[index];
      const int item = *reinterpret_cast<const int*>(entry.params);
      ASSERT_EQ(grid.constants[entry.constants_offset_words + item % 5], item % 5);
      const Rect tile = TileRect(entry.extent, {grid.tile.width, entry.tile_height},
                                 block - grid.first_blocks[index]);
      ASSERT_GT(tile.width * tile.height, 0);
      ASSERT_TRUE(variant.last_tile_height > 0 || entry.tile_height == grid.tile.height);
      for (int i = 0; i < tile.width * tile.height; ++i) {
        ++visits[item].at((tile.y + i / tile.width) * entry.extent.width + tile.x + i % tile.width);
      }
    }
    for (const std::vector<int>& counts : visits) ASSERT_EQ(counts, std::vector(counts.size(), 1));
  }
}

TEST(GridLayout, ALoneImageIsCutToFillTheCardAndManyKeepFullTiles) {
  const Variant variant = {.tile = {256, 544}, .min_tile_height = 32};
  const std::vector<WorkItem> items(64, WorkItem(variant, {5760, 1080}, 0));
  const GridLayout lone({items.data(), 1}, 264);
  EXPECT_GE(lone.blocks(), 132);
  EXPECT_EQ(GridLayout(items, 264).blocks(), 64 * 23 * 2);
}

TEST(GridLayout, OnlyTheLastItemsOfALargeLaunchGetShorterTiles) {
  const Variant variant = {.tile = {256, 544}, .min_tile_height = 32, .last_tile_height = 128};
  const std::vector<WorkItem> items(64, WorkItem(variant, {5760, 1080}, 0));
  const GridLayout layout(items, 264);
  EXPECT_EQ(layout.BlocksOf(items[50]), 23 * 2);
  EXPECT_EQ(layout.BlocksOf(items[63]), 23 * 9);
}

TEST(GridLayout, EqualConstantsAreUploadedOnce) {
  const Variant variant = {.tile = {1, 1}};
  std::vector<WorkItem> items(100, WorkItem(variant, {1, 1}, 0));
  for (WorkItem& item : items) item.constants = std::make_shared<std::vector<uint32_t>>(1000, 7);
  EXPECT_EQ(GridLayout(items, 1).table_bytes(), 100 * (4 + sizeof(Entry)) + 4000);
}

}  // namespace
}  // namespace gridfill
