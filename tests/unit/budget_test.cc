#include "server/batching/budget.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <string>

namespace gridfill {
namespace {

using std::chrono_literals::operator""ms;

// A capital letter is the bulk side of the connection with that small letter.
class BudgetTest : public testing::Test {
 protected:
  struct Request {
    Request(Budget& budget, char name)
        : name(name),
          claim(budget,
                {std::string(1, static_cast<char>(std::tolower(name))), std::isupper(name) != 0}) {}

    const char name;
    Budget::Claim claim;
    absl::Status outcome = absl::UnknownError("waiting");
  };

  BudgetTest() { budget.Review(now); }
  ~BudgetTest() override {
    for (Request& request : requests) request.claim.Withdraw();
  }

  Request& Ask(char name, int64_t bytes, Clock::duration patience = std::chrono::hours(1)) {
    Request& request = requests.emplace_back(budget, name);
    const auto decided = [this, &request](const absl::Status& outcome) {
      request.outcome = outcome;
      if (!outcome.ok()) return;
      granted += request.name;
      holding.push_back(&request);
    };
    if (request.claim.TryTake(bytes)) {
      decided(absl::OkStatus());
    } else {
      request.claim.Await(bytes, now + patience, decided);
    }
    return request;
  }

  // Returns whose it was.
  char EndOldest() {
    const Request* oldest = holding.front();
    const char name = oldest->name;
    holding.pop_front();
    requests.remove_if([&](const Request& request) { return &request == oldest; });
    return name;
  }
  void Pass(Clock::duration time) { budget.Review(now += time); }

  Budget budget{100};
  Clock::time_point now = Clock::time_point() + std::chrono::hours(1);
  std::string granted;
  std::deque<Request*> holding;
  std::list<Request> requests;
};

TEST(Budget, AClaimGrowsOnlyIntoFreeRoom) {
  Budget budget(100);
  Budget::Claim first(budget, {"a"}), second(budget, {"b"});
  ASSERT_TRUE(first.TryTake(30) && second.TryTake(30));
  EXPECT_FALSE(first.TryTake(71));
  EXPECT_EQ(budget.held_bytes(), 60);
  EXPECT_TRUE(first.TryTake(70));
  EXPECT_EQ(budget.held_bytes(), 100);
}

TEST(Budget, MembersShareTheTurnsOfTheirConnection) {
  Budget budget(1);
  std::string granted;
  std::list<Budget::Claim> claims;
  std::deque<Budget::Claim*> holding;
  // Digits are members of one connection, and "x" is another connection.
  for (const char name : std::string("1111122xxxx")) {
    Budget::Claim& claim =
        claims.emplace_back(budget, Caller{name == 'x' ? "x" : "token", false, {name}});
    claim.Await(1, Clock::time_point::max(), [&, name](const absl::Status&) {
      granted += name;
      holding.push_back(&claim);
    });
  }
  for (; !holding.empty(); holding.pop_front()) holding.front()->Resize(0);
  EXPECT_EQ(granted, "11x1x2x1x21");
}

TEST_F(BudgetTest, ConnectionsTakeTurns) {
  for (const char name : std::string("xaaaabbc")) Ask(name, 100);
  while (!holding.empty()) EndOldest();
  EXPECT_EQ(granted, "xabcabaa");
}

TEST_F(BudgetTest, ALargeClaimGetsItsTurnAmongSteadySmallOnes) {
  for (const char name : std::string("abcd")) Ask(name, 20);
  Ask('l', 90);
  for (int i = 0; i < 4; ++i) Ask(EndOldest(), 20);
  EXPECT_EQ(granted, "abcdl");
}

TEST_F(BudgetTest, SmallClaimsPassALargeOneWithMemoryThatItWillNotNeed) {
  Ask('a', 50);
  Ask('l', 85);
  for (const char name : std::string("bcde")) Ask(name, 5);
  EXPECT_EQ(granted, "abcd");
  EndOldest();
  EXPECT_EQ(granted, "abcdl");
}

TEST_F(BudgetTest, OneConnectionLeavesHalfToOthers) {
  for (int i = 0; i < 9; ++i) Ask('a', 20);
  EXPECT_EQ(granted, "aa");
  EXPECT_TRUE(Ask('b', 60).outcome.ok());
}

TEST_F(BudgetTest, BulkLeavesHalfToOthers) {
  for (const char name : std::string("ABCD")) Ask(name, 20);
  EXPECT_EQ(granted, "AB");
  EXPECT_TRUE(Ask('c', 50).outcome.ok());
}

TEST_F(BudgetTest, BulkYieldsButNeverStops) {
  for (const char name : "x" + std::string(3, 'B') + std::string(16, 'a')) Ask(name, 100);
  while (!holding.empty()) EndOldest();
  EXPECT_EQ(granted, "xaaaaaaaBaaaaaaaaBaB");
}

TEST_F(BudgetTest, AWaitEndsAtItsLimitAndThenHoldsUpNobody) {
  Ask('a', 50);
  const Request& large = Ask('b', 90, 1000ms);
  const Request& small = Ask('c', 20);
  Pass(999ms);
  EXPECT_EQ(budget.waiting_claims(), 2);
  Pass(1ms);
  EXPECT_TRUE(absl::IsResourceExhausted(large.outcome));
  EXPECT_TRUE(small.outcome.ok());
}

TEST_F(BudgetTest, AWithdrawnClaimIsNeverGranted) {
  Ask('a', 100);
  Request& withdrawn = Ask('b', 10);
  withdrawn.claim.Withdraw();
  EndOldest();
  EXPECT_TRUE(absl::IsCancelled(withdrawn.outcome));
  EXPECT_EQ(budget.held_bytes(), 0);
}

TEST_F(BudgetTest, AClaimThatNeedsASlowReadersMemoryHoldsUpNobody) {
  Ask('a', 50).claim.Resize(30, /*waits_for_caller=*/true);
  Ask('l', 80);
  Ask('s', 30);
  Pass(Budget::kStuckAfter - 1ms);
  EXPECT_EQ(granted, "a");
  Pass(1ms);
  EXPECT_EQ(granted, "as");
  EndOldest();
  EndOldest();
  EXPECT_EQ(granted, "asl");
}

TEST_F(BudgetTest, AWaivedClaimGoesOnWithNothingUnlessItsSizeIsKnown) {
  Request& reading = Ask('a', 100);
  Ask('b', 100);
  const Request& waiting = Ask('c', 100);
  budget.Waive(waiting.claim.id());
  budget.Waive(reading.claim.id());
  EXPECT_EQ(granted, "acb");
  reading.claim.Resize(7);
  budget.Waive(reading.claim.id());
  EXPECT_EQ(budget.held_bytes(), 107);
}

// Each caller keeps a few claims of any size open, and asks again as soon as one has ended.
TEST_F(BudgetTest, UnderRandomLoadItIsNeverOverdrawnAndNobodyStarves) {
  std::mt19937 random(3);
  const auto ask = [&](char name) {
    Ask(name, 1 + random() % (name == 'a' || name == 'D' ? 100 : 9));
  };
  for (const char name : std::string("abbbbbbbbccBBBBCDEEEE")) ask(name);
  std::map<char, int> last_served;
  for (int step = 1; step < 20'000; ++step) {
    ASSERT_FALSE(holding.empty());
    ASSERT_LE(budget.held_bytes(), 100);
    std::ranges::shuffle(holding, random);
    const char name = EndOldest();
    last_served[name] = step;
    ask(name);
    for (const char other : std::string("abcBCDE")) {
      ASSERT_LT(step - last_served[other], 1000) << other;
    }
  }
}

}  // namespace
}  // namespace gridfill
