#include "server/batching/read_slots.h"

#include <atomic>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace gridfill {
namespace {

class ReadSlotsTest : public testing::Test {
 protected:
  ~ReadSlotsTest() override {
    while (!held.empty()) ReleaseOldest();
  }

  uint64_t Ask(char connection) {
    return slots.Request({connection}, [this, connection](Lease slot) {
      granted += connection;
      held.push_back(std::move(slot));
    });
  }
  void ReleaseOldest() {
    const Lease oldest = std::move(held.front());
    held.pop_front();
  }
  bool Contended() const { return slots.contended_since() <= Clock::now(); }

  ReadSlots slots{4, 2};
  std::deque<Lease> held;
  std::string granted;
};

TEST_F(ReadSlotsTest, OneConnectionLeavesRoomAndConnectionsTakeTurns) {
  for (const char connection : std::string("aaaaabb")) Ask(connection);
  EXPECT_EQ(granted, "aabb");
  EXPECT_FALSE(Contended());
  for (const char connection : std::string("ccd")) Ask(connection);
  EXPECT_TRUE(Contended());
  for (int i = 0; i < 4; ++i) ReleaseOldest();
  EXPECT_EQ(granted, "aabbcdac");
}

TEST_F(ReadSlotsTest, AWithdrawnRequestIsNeverGranted) {
  for (const char connection : std::string("aabb")) Ask(connection);
  slots.Withdraw("c", Ask('c'));
  EXPECT_FALSE(Contended());
  ReleaseOldest();
  EXPECT_EQ(granted, "aabb");
}

TEST_F(ReadSlotsTest, ADistrustedConnectionGetsOneSlot) {
  for (const char connection : std::string("aaaaa")) Ask(connection);
  slots.Distrust("a");
  ReleaseOldest();
  ReleaseOldest();
  EXPECT_EQ(granted, "aaa");
}

TEST(ReadSlots, ALongQueueOfInstantReadersDoesNotRecurse) {
  ReadSlots slots(1, 1);
  Lease first;
  slots.Request("a", [&](Lease slot) { first = std::move(slot); });
  int granted = 0;
  for (int i = 0; i < 100'000; ++i) slots.Request("a", [&](const Lease&) { ++granted; });
  first.Reset();
  EXPECT_EQ(granted, 100'000);
}

TEST(ReadSlots, NeverGrantsMoreThanItHas) {
  ReadSlots slots(2, 1);
  std::atomic<int> reading = 0, granted = 0;
  {
    std::vector<std::jthread> callers(4);
    for (char name = 'a'; std::jthread& caller : callers) {
      caller = std::jthread([&, connection = std::string(1, name++)] {
        for (int i = 0; i < 5000; ++i) {
          slots.Request(connection, [&](const Lease&) {
            EXPECT_LE(++reading, 2);
            ++granted;
            --reading;
          });
        }
      });
    }
  }
  EXPECT_EQ(granted, 20'000);
}

}  // namespace
}  // namespace gridfill
