#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "gtest/gtest.h"
#include "kernels/average/area.h"
#include "server/base/bytes.h"
#include "server/ops/regions/hull.h"
#include "server/ops/resize/fit.h"

namespace gridfill {
namespace {

bool Holds(const Rect& rect, int x, int y) {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

int CountHolding(const std::vector<Rect>& rects, int x, int y) {
  return static_cast<int>(
      std::ranges::count_if(rects, [&](const Rect& rect) { return Holds(rect, x, y); }));
}

TEST(Hull, HoldsTheUnionOnceAndDrawUnionIsExact) {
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
    const std::vector<Rect> hull = Hull(rects, size, 16 * (1 + below(4)));
    std::vector<uint8_t> plane(size.width * size.height, 7);
    DrawUnion(rects, {}, {plane.data(), size.width, size.height, size.width, 1, 1});
    for (const Rect& rect : hull) ASSERT_EQ(rect.x % 16, 0);
    for (int i = 0; i < size.width * size.height; ++i) {
      const int x = i % size.width, y = i / size.width;
      const bool covered = CountHolding(rects, x, y) > 0;
      ASSERT_EQ(plane[i], covered ? 255 : 0);
      const int count = CountHolding(hull, x, y);
      ASSERT_TRUE(count == 1 || (count == 0 && !covered));
    }
  }
}

TEST(Hull, FollowsTheCoveredAreaAndNotTheImages) {
  const std::vector<Rect> corners = {{0, 0, 10, 10}, {9990, 9990, 10, 10}};
  int64_t area = 0;
  for (const Rect& rect : Hull(corners, {10000, 10000}, 32)) area += rect.area();
  EXPECT_LE(area, 2 * 64 * 64);
}

TEST(AreaAxis, WeightsShareOutEachInputAndFillEachOutput) {
  for (const auto& [axis, outputs] : {std::pair(AreaAxis::Resize(65535, 65534), 65534),
                                      {AreaAxis::Resize(65535, 1), 1},
                                      {AreaAxis::Resize(500, 185), 185},
                                      {AreaAxis::Resize(7, 65535), 65535},
                                      {AreaAxis::Cells(0, 65535, 0, 65535), 1},
                                      {AreaAxis::Cells(-3, 7, 0, 120), 18}}) {
    std::vector<uint32_t> shared_out(axis.end);
    for (int output = 0; output < outputs; ++output) {
      const AreaSpan span = axis.Span(output);
      ASSERT_LE(span.count, axis.most_inputs());
      uint32_t sum = 0;
      for (int i = 0; i < span.count; ++i) {
        sum += span.Weight(i, axis.unit);
        shared_out.at(span.first + i) += span.Weight(i, axis.unit);
      }
      ASSERT_EQ(sum, span.TotalWeight(axis.unit));
      ASSERT_TRUE(std::cmp_equal(sum, axis.step) || output == 0 || output == outputs - 1);
    }
    EXPECT_EQ(shared_out, std::vector<uint32_t>(axis.end, axis.unit));
  }
}

Extent FitWithin(Extent size, Extent bound) {
  v1::Resize resize;
  resize.set_max_width(bound.width);
  resize.set_max_height(bound.height);
  return FitTo(resize, size).value().size();
}

TEST(FitTo, KeepsTheRatioRoundsHalvesUpAndNeverEnlarges) {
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
