#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "gtest/gtest.h"
#include "server/base/bytes.h"
#include "server/pipeline/blur_plan.h"

namespace gridfill {
namespace {

bool Holds(const Rect& rect, int x, int y) {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

int CountHolding(const std::vector<Rect>& rects, int x, int y) {
  return static_cast<int>(
      std::ranges::count_if(rects, [&](const Rect& rect) { return Holds(rect, x, y); }));
}

TEST(Coverage, IsExactlyTheUnionAndItsHullsHoldItOnce) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 100; ++round) {
    const Extent size = {1 + below(200), 1 + below(150)};
    std::vector<Rect> rects(below(12));
    for (Rect& rect : rects) {
      rect = {below(size.width), below(size.height)};
      rect.width = 1 + below(1 + below(size.width - rect.x));
      rect.height = 1 + below(1 + below(size.height - rect.y));
    }
    const Coverage coverage = Cover(rects, size);
    const int cell = 1 + below(70);
    const std::vector<Rect> cells = CellHull(coverage.hull, size, cell);
    for (const Rect& rect : coverage.hull) ASSERT_EQ(rect.x % 16, 0);
    for (int i = 0; i < size.width * size.height; ++i) {
      const int x = i % size.width, y = i / size.width;
      const bool covered = CountHolding(rects, x, y) > 0;
      ASSERT_EQ(IsCovered(coverage.bits.data(), x, y), covered);
      for (const int count :
           {CountHolding(coverage.hull, x, y), CountHolding(cells, x / cell, y / cell)}) {
        ASSERT_TRUE(count == 1 || (count == 0 && !covered));
      }
    }
  }
}

TEST(Coverage, WorkFollowsTheCoveredAreaAndNotTheImages) {
  const std::vector<Rect> corners = {{0, 0, 10, 10}, {9990, 9990, 10, 10}};
  int64_t area = 0;
  for (const Rect& rect : Cover(corners, {10000, 10000}).hull) area += rect.width * rect.height;
  EXPECT_LE(area, 2 * 64 * 64);
}

TEST(AreaAxis, WeightsShareOutEachInputAndFillEachOutput) {
  for (const AreaAxis axis :
       {AreaAxis::Resize(65535, 65534), AreaAxis::Resize(65535, 1), AreaAxis::Resize(500, 185),
        AreaAxis::Cells(65535, 65535), AreaAxis::Cells(120, 7), AreaAxis::Cells(3, 9)}) {
    std::vector<uint32_t> shared_out(axis.length);
    for (int output = 0; output < axis.outputs(); ++output) {
      uint32_t sum = 0;
      for (int i = 0; i < axis.CountInputs(output); ++i) {
        const int input = axis.FirstInput(output) + i;
        sum += axis.Weight(output, input);
        shared_out.at(input) += axis.Weight(output, input);
      }
      ASSERT_EQ(sum, axis.End(output) - axis.Begin(output));
    }
    EXPECT_EQ(shared_out, std::vector<uint32_t>(axis.length, axis.unit));
  }
}

TEST(FitWithin, KeepsTheRatioRoundsHalvesUpAndNeverEnlarges) {
  EXPECT_EQ(FitWithin({500, 300}, {185, 65535}), (Extent{185, 111}));
  EXPECT_EQ(FitWithin({4, 3}, {2, 9}), (Extent{2, 2}));
  EXPECT_EQ(FitWithin({3, 4}, {9, 2}), (Extent{2, 2}));
  EXPECT_EQ(FitWithin({65535, 1}, {10, 10}), (Extent{10, 1}));
  EXPECT_EQ(FitWithin({5, 5}, {900, 900}), (Extent{5, 5}));
}

TEST(GatherRows, ReadsStridedRowsAcrossChunks) {
  std::string flat(24000, 0);
  std::ranges::generate(flat, [n = 0]() mutable { return static_cast<char>(n++ % 251); });
  absl::Cord chunked;
  for (size_t at = 0; at < flat.size(); at += 600) {
    chunked.Append(absl::MakeCordFromExternal(std::string_view(flat).substr(at, 600), [] {}));
  }
  std::string out(30 * 720, '-');
  GatherRows(chunked, 5, 777, 700, 30, reinterpret_cast<uint8_t*>(out.data()), 720);
  for (int row = 0; row < 30; ++row) {
    EXPECT_EQ(out.substr(row * 720, 720), flat.substr(5 + row * 777, 700) + std::string(20, '-'));
  }
}

}  // namespace
}  // namespace gridfill
