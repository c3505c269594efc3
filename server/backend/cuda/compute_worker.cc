#include "server/backend/cuda/compute_worker.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "server/backend/cuda/batch_runner.h"
#include "server/base/exceptions.h"

namespace gridfill {
namespace {

struct ComputeTask : Task {
  ComputeTask(Dispatcher& dispatcher, int lane, int64_t cost_ns, Planner planner)
      : Task(dispatcher, lane), first_cost_ns(cost_ns), plan(std::move(planner)) {}

  int64_t NextCostNs() const override {
    if (!program) return std::min(first_cost_ns, kGpuTurnCostNs);
    int64_t cost_ns = 0;
    for (auto step = program->steps.begin();
         cost_ns < kGpuTurnCostNs && step != program->steps.end(); ++step) {
      cost_ns += step->cost_ns();
    }
    return cost_ns;
  }

  const int64_t first_cost_ns;
  Planner plan;
  std::optional<Program> program;
  bool reported_main = false;  // its metrics describe a batch with its filter or product
};

// Each task's own launches, in order, and whether the main one is among them.
struct TaskLaunches {
  std::vector<LaunchRecord> records;
  const BatchReport::Launch* latest = nullptr;
  bool has_main = false;
};

std::vector<TaskLaunches> SplitByTask(const BatchReport& report, size_t tasks) {
  std::vector<TaskLaunches> split(tasks);
  for (const BatchReport::Launch& launch : report.launches) {
    for (const auto& [owner, blocks] : launch.owner_blocks) {
      TaskLaunches& own = split[owner];
      if (std::exchange(own.latest, &launch) != &launch) own.records.push_back(launch.record);
      own.records.back().request_blocks += blocks;
      own.has_main |= launch.phase >= kMain;
    }
  }
  return split;
}

class ComputeWorker : public Worker {
 public:
  ComputeWorker(const Gpu& gpu, std::unique_ptr<BatchRunner> runner)
      : gpu_(gpu), runner_(std::move(runner)) {}

  void Run(uint64_t batch_id, std::span<Task* const> batch) override {
    const absl::Status current = gpu_.MakeCurrent();
    std::vector<ComputeTask*> tasks;
    tasks.reserve(batch.size());
    // The queue went by guesses. A task whose plan shows that it does not fit queues again, once:
    // the queue then knows its cost.
    int64_t cost_ns = 0;
    for (Task* any : batch) {
      auto& task = static_cast<ComputeTask&>(*any);
      const bool guessed = !task.program.has_value();
      if (const absl::Status planned = current.ok() ? Plan(task) : current; !planned.ok()) {
        task.End(planned);
      } else if (!guessed || tasks.empty() || cost_ns + task.NextCostNs() <= 2 * kGpuBatchCostNs) {
        cost_ns += task.NextCostNs();
        tasks.push_back(&task);
      }
    }

    // Whatever was taken must run, or the next batch would find steps of tasks that have ended.
    const absl::Status taken = CatchExceptions([&] {
      for (int owner = 0; ComputeTask* task : tasks) {
        runner_->Take(owner++, task->program->steps, kGpuTurnCostNs);
      }
      return absl::OkStatus();
    });
    const absl::StatusOr<BatchReport> report = runner_->Run();
    if (!taken.ok() || !report.ok()) {
      for (ComputeTask* task : tasks) task->End(taken.ok() ? report.status() : taken);
      return;
    }

    std::vector<TaskLaunches> launches = SplitByTask(*report, tasks.size());
    for (size_t i = 0; i < tasks.size(); ++i) {
      ComputeTask& task = *tasks[i];
      BatchRecord& record = task.job().metrics().batch;
      if (!task.reported_main && (launches[i].has_main || record.launches.empty())) {
        record = {batch_id, static_cast<int>(tasks.size()), report->upload_us, report->download_us,
                  std::move(launches[i].records)};
        task.reported_main = launches[i].has_main;
      }
      if (task.program->steps.empty()) {
        task.program->publish();
        task.End(absl::OkStatus());
      }
    }
  }

 private:
  static absl::Status Plan(ComputeTask& task) {
    if (task.program) return absl::OkStatus();
    ASSIGN_OR_RETURN(task.program, CatchExceptions(task.plan));
    return absl::OkStatus();
  }

  const Gpu& gpu_;
  const std::unique_ptr<BatchRunner> runner_;
};

}  // namespace

std::unique_ptr<Task> MakeComputeTask(Dispatcher& dispatcher, int lane, int64_t cost_ns,
                                      Planner plan) {
  return std::make_unique<ComputeTask>(dispatcher, lane, cost_ns, std::move(plan));
}

absl::StatusOr<std::unique_ptr<Worker>> MakeComputeWorker(const Gpu& gpu) {
  ASSIGN_OR_RETURN(std::unique_ptr<BatchRunner> runner, BatchRunner::Create(gpu));
  return std::make_unique<ComputeWorker>(gpu, std::move(runner));
}

}  // namespace gridfill
