#include "server/batching/read_watch.h"

#include <gtest/gtest.h>

namespace gridfill {
namespace {

using std::chrono::milliseconds;

// When a read that is reviewed every 50 ms loses its slot, or -1 if it has not after 10 s.
int FreedAfterMs(bool started, int64_t unread_bytes, int64_t bytes_per_ms) {
  const Clock::time_point start;
  ReadWatch watch(start);
  if (started) watch.OnStarted(start, 0);
  for (int ms = 0; ms < 10'000; ms += 50) {
    const InflowReading inflow = {ms * bytes_per_ms, unread_bytes + ms * bytes_per_ms};
    if (watch.NeedsNoSlot(start + milliseconds(ms), inflow, milliseconds(5000))) return ms;
  }
  return -1;
}

TEST(ReadWatch, AnIdleOrSmallReadNeedsNoSlotEvenWhileItWaitsForOne) {
  EXPECT_EQ(FreedAfterMs(false, 0, 0), 50);
  EXPECT_EQ(FreedAfterMs(true, 20'000, 0), 50);
}

TEST(ReadWatch, ALargeMessageWaitsForItsSlot) { EXPECT_EQ(FreedAfterMs(false, 65'535, 0), -1); }

TEST(ReadWatch, ASlowReadLosesItsSlotSoonAndAFastOneLate) {
  EXPECT_EQ(FreedAfterMs(true, 65'535, 1000), 100);
  EXPECT_EQ(FreedAfterMs(true, 65'535, 3000), 5000);
}

}  // namespace
}  // namespace gridfill
