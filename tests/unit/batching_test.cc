#include <atomic>
#include <latch>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "server/batching/budget.h"
#include "server/batching/host_pool.h"
#include "tests/support/run_stage.h"
#include "tests/support/status_matchers.h"

namespace gridfill {
namespace {

constexpr int64_t kMs = 1'000'000;

// One worker, held until Drain, so that a test decides exactly what has piled up.
class HeldPool {
 public:
  explicit HeldPool(BatchLimits limits) : pool_({.name = "test", .limits = limits}, 1) {
    pool_.Post([this] {
      held_.count_down();
      released_.wait();
    });
    held_.wait();
  }

  // Each band appends `name` to the log.
  std::shared_ptr<StageJob> Add(char name, int lane, int bands = 1, int64_t cost_ns = kMs,
                                bool bulk = false) {
    Bands list;
    for (int i = 0; i < bands; ++i) {
      list.push_back({cost_ns, [this, name] {
                        log_ += name;
                        if (name == '!') jobs_.front()->Cancel();
                        return name == 'x' ? absl::InternalError("failed") : absl::OkStatus();
                      }});
    }
    return jobs_.emplace_back(StageJob::Run(pool_.MakeBatchedTask(lane, std::move(list)), bulk));
  }

  std::string Drain() {
    released_.count_down();
    for (const auto& job : jobs_) job->Wait().IgnoreError();
    return log_;
  }

  const Dispatcher& dispatcher() const { return pool_.dispatcher(); }

 private:
  std::latch held_{1};
  std::latch released_{1};
  std::string log_;
  std::vector<std::shared_ptr<StageJob>> jobs_;
  HostPool pool_;
};

TEST(Batching, ABatchIsWhatPiledUpWithinTheLimits) {
  HeldPool pool({.max_tasks = 3, .max_cost_ns = 10 * kMs});
  std::vector<std::shared_ptr<StageJob>> jobs;
  for (const int cost_ms : {1, 1, 1, 1, 9, 50, 1})
    jobs.push_back(pool.Add('a', 0, 1, cost_ms * kMs));
  pool.Drain();
  std::vector<int> sizes;
  sizes.reserve(jobs.size());
  for (const auto& job : jobs) sizes.push_back(job->metrics().batch.size);
  EXPECT_THAT(sizes, testing::ElementsAre(3, 3, 3, 2, 2, 1, 1));
}

TEST(Batching, AFloodInOneLaneDoesNotStarveAnother) {
  HeldPool pool({.max_tasks = 2});
  for (int i = 0; i < 6; ++i) pool.Add('a', 1);
  for (int i = 0; i < 3; ++i) pool.Add('b', 2);
  EXPECT_EQ(pool.Drain(), "aabbaabaa");
}

TEST(Batching, BulkWorkYieldsButNeverStops) {
  HeldPool pool({});
  for (int i = 0; i < 4; ++i) pool.Add('B', 0, 1, kMs, /*bulk=*/true);
  for (int i = 0; i < 16; ++i) pool.Add('a', 0);
  EXPECT_EQ(pool.Drain(), "aaaaaaaBaaaaaaaBaaBB");
}

TEST(Batching, ALongJobYieldsBetweenBands) {
  HeldPool pool({});
  pool.Add('L', 0, 4);
  pool.Add('s', 0);
  EXPECT_EQ(pool.Drain(), "LsLLL");
}

TEST(Batching, CancelledWorkIsDroppedWhileQueuedAndBetweenBands) {
  HeldPool pool({});
  const auto midway = pool.Add('L', 0, 4);
  const auto queued = pool.Add('q', 0);
  pool.Add('!', 0);
  queued->Cancel();
  EXPECT_EQ(pool.Drain(), "L!");
  EXPECT_TRUE(absl::IsCancelled(midway->Wait()));
  EXPECT_TRUE(absl::IsCancelled(queued->Wait()));
}

TEST(Batching, AFailureTouchesOnlyItsOwnJob) {
  HeldPool pool({.max_tasks = 9});
  const auto bad = pool.Add('x', 0, 3);
  const auto good = pool.Add('a', 0);
  EXPECT_EQ(pool.Drain(), "xa");
  EXPECT_TRUE(absl::IsInternal(bad->Wait()));
  EXPECT_OK(good->Wait());
}

TEST(Batching, AStuckWorkerIsNoticed) {
  HeldPool pool({});
  EXPECT_OK(pool.dispatcher().CheckProgress(std::chrono::hours(1)));
  EXPECT_TRUE(absl::IsUnavailable(pool.dispatcher().CheckProgress({})));
  pool.Drain();
}

TEST(Batching, WaitingForCompanyEndsWhenTheBatchIsFull) {
  HostPool pool({.name = "test", .limits = {.max_tasks = 3}, .batch_wait = std::chrono::hours(1)},
                2);
  std::vector<std::shared_ptr<StageJob>> jobs(3);
  for (auto& job : jobs) job = StageJob::Run(pool.MakeBatchedTask(0, {}));
  for (const auto& job : jobs) {
    EXPECT_OK(job->Wait());
    EXPECT_EQ(job->metrics().batch.size, 3);
  }
}

TEST(Batching, WorkersBeyondTheEagerOnesTakeOnlyFullBatches) {
  std::latch held(1), released(1);
  HostPool pool({.name = "test", .limits = {.max_tasks = 3}, .eager_workers = 1}, 4);
  pool.Post([&] {
    held.count_down();
    released.wait();
  });
  held.wait();
  std::vector<std::shared_ptr<StageJob>> jobs(31);
  for (auto& job : jobs) job = StageJob::Run(pool.MakeBatchedTask(0, {}));
  for (const auto& job : std::span(jobs).first(30)) {
    EXPECT_OK(job->Wait());
    EXPECT_EQ(job->metrics().batch.size, 3);
  }
  released.count_down();
  EXPECT_OK(jobs.back()->Wait());
  EXPECT_EQ(jobs.back()->metrics().batch.size, 1);
}

TEST(Batching, BulkWorkDoesNotUseUpTheEagerWorkers) {
  std::latch held(1), released(1);
  HostPool pool({.name = "test", .limits = {.max_tasks = 3}, .eager_workers = 1}, 2);
  pool.Post(
      [&] {
        held.count_down();
        released.wait();
      },
      /*bulk=*/true);
  held.wait();
  EXPECT_OK(StageJob::Run(pool.MakeBatchedTask(0, {}))->Wait());
  released.count_down();
}

TEST(Batching, ALongJobWaitsForCompanyOnlyOnce) {
  HostPool pool({.name = "test", .limits = {.max_tasks = 2}, .batch_wait = std::chrono::hours(1)},
                1);
  Bands bands;
  for (int i = 0; i < 3; ++i) bands.push_back({kMs, [] { return absl::OkStatus(); }});
  const auto lengthy = StageJob::Run(pool.MakeBatchedTask(0, std::move(bands)));
  EXPECT_OK(StageJob::Run(pool.MakeBatchedTask(0, {}))->Wait());
  EXPECT_OK(lengthy->Wait());
}

// With a lost signal, the second task would sit behind the first, which waits for it.
TEST(Batching, APollingWorkerNeitherMissesATaskNorKeepsOthersAsleep) {
  HostPool pool({.name = "test", .poll = std::chrono::hours(1)}, 2);
  for (int round = 0; round < 200; ++round) {
    std::latch both(2);
    const auto meet = [&] {
      return StageJob::Run(pool.MakeTask([&] {
        both.arrive_and_wait();
        return absl::OkStatus();
      }));
    };
    for (const auto& job : {meet(), meet()}) EXPECT_OK(job->Wait());
  }
}

// A second end would throw from the job's promise.
TEST(Batching, EveryJobEndsOnceAndReturnsItsMemoryWhileCancelsRace) {
  Budget budget(1000);
  std::atomic<int> ended = 0;
  {
    HostPool pool({.name = "test",
                   .limits = {.max_tasks = 2},
                   .poll = std::chrono::microseconds(50),
                   .eager_workers = 2},
                  3);
    std::vector<std::jthread> callers(4);
    for (unsigned seed = 0; std::jthread& caller : callers) {
      caller = std::jthread([&, random = std::mt19937(++seed)]() mutable {
        for (int i = 0; i < 1000; ++i) {
          const auto claim = std::make_shared<Budget::Claim>(budget, Caller{"", i % 3 == 0});
          Bands bands;
          bands.push_back({kMs, [] { return absl::OkStatus(); }});
          bands.push_back({kMs, [claim] { return absl::OkStatus(); }});
          std::unique_ptr<Task> task = pool.MakeBatchedTask(i % 2, std::move(bands));
          task->HoldBack([&](Task::Release release) {
            claim->Await(1 + random() % 400, Clock::time_point::max(),
                         [release = std::move(release)](const absl::Status&) mutable {
                           std::move(release)();
                         });
          });
          EXPECT_LE(budget.held_bytes(), 1000);
          const auto job = StageJob::Run(std::move(task));
          if (random() % 2 == 0) job->Cancel();
          job->Wait().IgnoreError();
          ++ended;
        }
      });
    }
  }
  EXPECT_EQ(ended, 4000);
  EXPECT_EQ(budget.held_bytes(), 0);
}

}  // namespace
}  // namespace gridfill
