#include "server/batching/host_pool.h"

#include <deque>
#include <iterator>
#include <utility>
#include <vector>

#include "server/base/exceptions.h"

namespace gridfill {
namespace {

// Cheap bands run on together up to this, rather than queueing again one by one.
constexpr int64_t kMinTurnNs = 1'000'000;

class HostTask : public Task {
 public:
  HostTask(Dispatcher& dispatcher, int lane, Bands bands, bool batched)
      : Task(dispatcher, lane),
        bands_(std::move_iterator(bands.begin()), std::move_iterator(bands.end())),
        batched_(batched) {}

  int64_t NextCostNs() const override {
    int64_t cost_ns = 0;
    for (auto band = bands_.begin(); cost_ns < kMinTurnNs && band != bands_.end(); ++band) {
      cost_ns += band->cost_ns;
    }
    return cost_ns;
  }

  void RunTurn(uint64_t batch_id, int batch_size) {
    BatchRecord& record = job().metrics().batch;
    if (batched_ && record.id == 0) record = {.id = batch_id, .size = batch_size};
    for (int64_t spent_ns = 0; spent_ns < kMinTurnNs && !bands_.empty(); bands_.pop_front()) {
      spent_ns += bands_.front().cost_ns;
      if (absl::Status status = CatchExceptions(bands_.front().run); !status.ok()) {
        return End(std::move(status));
      }
    }
    if (bands_.empty()) End(absl::OkStatus());
  }

 private:
  std::deque<Band> bands_;
  const bool batched_;
};

class HostWorker : public Worker {
 public:
  void Run(uint64_t batch_id, std::span<Task* const> batch) override {
    for (Task* task : batch) {
      static_cast<HostTask*>(task)->RunTurn(batch_id, static_cast<int>(batch.size()));
    }
  }
};

class OneStageJob : public Job {
 public:
  OneStageJob(std::unique_ptr<Task> task, bool bulk) : Job(bulk), task_(std::move(task)) {}

 private:
  Stage NextStage() override { return std::move(task_); }

  std::unique_ptr<Task> task_;
};

std::vector<std::unique_ptr<Worker>> MakeWorkers(int count) {
  std::vector<std::unique_ptr<Worker>> workers(count);
  for (auto& worker : workers) worker = std::make_unique<HostWorker>();
  return workers;
}

}  // namespace

HostPool::HostPool(DispatcherOptions options, int threads)
    : dispatcher_(std::move(options), MakeWorkers(threads)) {}

std::unique_ptr<Task> HostPool::MakeTask(absl::AnyInvocable<absl::Status()> run) {
  Bands bands;
  bands.push_back({0, std::move(run)});
  return MakeTask(std::move(bands));
}

std::unique_ptr<Task> HostPool::MakeTask(Bands bands) {
  return std::make_unique<HostTask>(dispatcher_, 0, std::move(bands), false);
}

std::unique_ptr<Task> HostPool::MakeBatchedTask(int lane, Bands bands) {
  return std::make_unique<HostTask>(dispatcher_, lane, std::move(bands), true);
}

void HostPool::Post(absl::AnyInvocable<void()> run, bool bulk) {
  std::unique_ptr<Task> task = MakeTask([run = std::move(run)]() mutable {
    run();
    return absl::OkStatus();
  });
  std::make_shared<OneStageJob>(std::move(task), bulk)->Start([](const absl::Status&) {});
}

}  // namespace gridfill
