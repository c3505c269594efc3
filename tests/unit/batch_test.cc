#include "server/backend/cuda/batch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <string>

#include "absl/strings/str_split.h"

namespace gridfill {
namespace {

using testing::ElementsAre;

// Each letter stands for a variant. "x" and "y" are of one family.
const Variant& Named(char letter) {
  static auto* const variants = new std::map<char, Variant>;
  return variants
      ->try_emplace(letter, Variant{.name = {letter}, .family = letter >= 'x' ? "x and y" : ""})
      .first->second;
}

// Words are rounds, and their letters are items. An item's depth notes its round.
Program ProgramOf(std::string_view rounds, int64_t cost_ns = 10'000, bool pinned = true) {
  Program program;
  for (const std::string_view word : absl::StrSplit(rounds, ' ')) {
    Round& round = program.rounds.emplace_back();
    for (const char letter : word) {
      WorkItem& item = round.emplace_back(Named(letter), Extent{1, 1}, 0);
      item.cost_ns = cost_ns;
      item.pinned = pinned;
      item.depth = static_cast<int>(program.rounds.size());
    }
  }
  return program;
}

// Each launch as its variant and its owners, such as "a01".
template <typename... Programs>
std::vector<std::string> Launches(Programs... programs) {
  Batch batch(kTransferBandBytes);
  int owner = 0;
  (batch.Take(owner++, programs), ...);
  std::vector<std::string> launches;
  for (Launch& launch : batch.TakeLaunches()) {
    std::ranges::sort(launch.owners);
    launches.push_back(launch.variant->name);
    for (const int each : launch.owners) launches.back() += std::to_string(each);
  }
  return launches;
}

TEST(Batch, UnequalChainsShareTheirCommonLaunches) {
  EXPECT_THAT(Launches(ProgramOf("d b e"), ProgramOf("d t r b e"), ProgramOf("b")),
              ElementsAre("d01", "t1", "r1", "b012", "e01"));
  EXPECT_THAT(Launches(ProgramOf("d b e"), ProgramOf("d c e")),
              ElementsAre("d01", "b0", "c1", "e01"));
}

TEST(Batch, OrderFollowsTheRoundsAndNotTheNames) {
  EXPECT_THAT(Launches(ProgramOf("c b a b")), ElementsAre("c0", "b0", "a0", "b0"));
}

TEST(Batch, SmallWorkJoinsAKindredLaunchUnlessItIsPinned) {
  EXPECT_THAT(Launches(ProgramOf("x", 100, false), ProgramOf("y")), ElementsAre("y01"));
  EXPECT_THAT(Launches(ProgramOf("y"), ProgramOf("x", 100, false)), ElementsAre("y01"));
  EXPECT_THAT(Launches(ProgramOf("x", 100, true), ProgramOf("y")), ElementsAre("x0", "y1"));
  EXPECT_THAT(Launches(ProgramOf("a", 100, false), ProgramOf("y")), ElementsAre("a0", "y1"));
}

TEST(Batch, WorkGetsALaunchOfItsOwnOnlyIfItOutweighsThatLaunch) {
  EXPECT_THAT(Launches(ProgramOf("x", 10'000, false), ProgramOf("y", 300'000)), ElementsAre("y01"));
  EXPECT_THAT(Launches(ProgramOf("x", 50'000, false), ProgramOf("y", 300'000)),
              ElementsAre("x0", "y1"));
}

TEST(Batch, AnyProgramsUnderAnyBudgetRunEachItemOnceAndEachRoundAfterTheLast) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::array<Program, 4> programs;
    std::array<int, 4> items_left = {}, last_round = {};
    for (size_t i = 0; i < programs.size(); ++i) {
      std::string text = "a";
      for (int letters = items_left[i] = 1 + random() % 12; letters > 1; --letters) {
        text += std::string(random() % 2, ' ') + "abcxy"[random() % 5];
      }
      programs[i] = ProgramOf(text, random() % 8000, random() % 2 == 0);
    }
    while (std::ranges::any_of(programs, &Program::has_work)) {
      Batch batch(kTransferBandBytes);
      for (int owner = 0; Program& program : programs)
        batch.Take(owner++, program, 1 + random() % 30'000);
      for (const Launch& launch : batch.TakeLaunches()) {
        std::map<int, int> rounds;
        for (size_t i = 0; i < launch.items.size(); ++i) {
          const int owner = launch.owners[i], round = launch.items[i].depth;
          ASSERT_EQ(launch.items[i].variant, launch.variant);
          ASSERT_EQ(rounds.try_emplace(owner, round).first->second, round)
              << "two rounds share a launch";
          ASSERT_GE(round, std::exchange(last_round[owner], round));
          --items_left[owner];
        }
      }
    }
    EXPECT_THAT(items_left, testing::Each(0));
  }
}

TEST(Batch, KernelsWaitForAllOfTheirUploadsAndDownloadsForTheKernels) {
  Program program = ProgramOf("a");
  const DeviceRows band = {nullptr, kTransferBandBytes, kTransferBandBytes, 1};
  program.uploads.assign(2, {.to = band});
  program.downloads.assign(2, {.from = band});
  std::vector<std::array<size_t, 3>> taken;
  while (program.has_work()) {
    Batch batch(kTransferBandBytes);
    batch.Take(0, program);
    taken.push_back(
        {batch.uploads().size(), batch.TakeLaunches().size(), batch.downloads().size()});
  }
  EXPECT_THAT(taken, ElementsAre(ElementsAre(1, 0, 0), ElementsAre(1, 1, 1), ElementsAre(0, 0, 1)));
}

TEST(Batch, AShortOneTakesTheUploadsAndRoundsBeforeALongLaunch) {
  Program program = ProgramOf("a b ab c");
  program.uploads.push_back({.to = {nullptr, 1, 1, 1}});
  program.downloads.push_back({.from = {nullptr, 1, 1, 1}});
  program.rounds[2][1].runs_long = true;
  const auto take = [&](bool takes_long) {
    Batch batch(kTransferBandBytes, takes_long);
    batch.Take(0, program);
    return std::array{batch.uploads().size(), batch.TakeLaunches().size(),
                      batch.downloads().size()};
  };
  EXPECT_FALSE(program.RunsLongNext());
  EXPECT_THAT(take(/*takes_long=*/false), ElementsAre(1, 2, 0));
  EXPECT_TRUE(program.RunsLongNext());
  EXPECT_THAT(take(/*takes_long=*/false), ElementsAre(0, 0, 0));
  EXPECT_THAT(take(/*takes_long=*/true), ElementsAre(0, 3, 1));
}

}  // namespace
}  // namespace gridfill
