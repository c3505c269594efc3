#include "server/base/arena.h"

#include <algorithm>
#include <random>
#include <span>
#include <vector>

#include "gtest/gtest.h"

namespace gridfill {
namespace {

TEST(Arena, GivesTheLowestPartThatAMapOfUnitsHasFree) {
  constexpr int64_t kUnit = Arena::kAlignmentBytes;
  std::vector<bool> taken(64);
  std::vector<uint8_t> memory(taken.size() * kUnit);
  Arena arena(memory.data(), std::ssize(memory));
  std::vector<std::span<uint8_t>> parts;
  const auto units = [](std::span<uint8_t> part) { return (std::ssize(part) + kUnit - 1) / kUnit; };
  const auto mark = [&](std::span<uint8_t> part, bool value) {
    std::fill_n(taken.begin() + (part.data() - memory.data()) / kUnit, units(part), value);
  };
  std::mt19937 random(1);
  int refusals = 0;
  for (int round = 0; round < 5000; ++round) {
    if (!parts.empty() && random() % 5 < 2) {
      std::swap(parts[random() % parts.size()], parts.back());
      arena.GiveBack(parts.back().data(), std::ssize(parts.back()));
      mark(parts.back(), false);
      parts.pop_back();
      continue;
    }
    const std::span wanted = std::span(memory).first(1 + random() % (12 * kUnit));
    const auto gap = std::search_n(taken.begin(), taken.end(), units(wanted), false);
    uint8_t* part = arena.Take(std::ssize(wanted));
    ASSERT_EQ(part, gap == taken.end() ? nullptr : &memory[(gap - taken.begin()) * kUnit]);
    part == nullptr ? void(++refusals) : mark(parts.emplace_back(part, wanted.size()), true);
  }
  EXPECT_GT(refusals, 0);
  for (const std::span<uint8_t> part : parts) arena.GiveBack(part.data(), std::ssize(part));
  EXPECT_EQ(arena.Take(std::ssize(memory)), memory.data());
}

}  // namespace
}  // namespace gridfill
