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
  ComputeTask(Dispatcher& dispatcher, int lane, int64_t cost_ns, ProgramMaker planner)
      : Task(dispatcher, lane), first_cost_ns(cost_ns), plan(std::move(planner)) {}

  int64_t NextCostNs() const override {
    return program ? program->CostNs(kGpuTurnCostNs) : std::min(first_cost_ns, kGpuTurnCostNs);
  }

  const int64_t first_cost_ns;
  ProgramMaker plan;
  std::optional<Program> program;
};

// Adds the batch's figures to the metrics of its tasks.
void Record(uint64_t batch_id, const BatchReport& report, std::span<ComputeTask* const> tasks) {
  for (ComputeTask* task : tasks) {
    JobMetrics& metrics = task->job().metrics();
    if (metrics.batch.id != 0) continue;
    metrics.batch = {batch_id, static_cast<int>(tasks.size()), report.upload_us,
                     report.download_us};
    metrics.launches.reserve(std::min<size_t>(report.launches.size(), 32));
  }
  std::vector<int> blocks(tasks.size());
  for (const auto& [phase, record, owner_blocks] : report.launches) {
    for (const auto& [owner, count] : owner_blocks) blocks[owner] += count;
    for (const auto& [owner, count] : owner_blocks) {
      const int own_blocks = std::exchange(blocks[owner], 0);
      if (own_blocks == 0) continue;  // an earlier item of this launch counted them
      JobMetrics& metrics = tasks[owner]->job().metrics();
      if (phase != Variant::kCompute) {
        metrics.clock.Move(record.kernel_us, StageClock::kCompute,
                           phase == Variant::kDecode ? StageClock::kDecode : StageClock::kEncode);
      }
      if (metrics.launches.size() < kMaxListedLaunches)
        metrics.launches.emplace_back(record).request_blocks = own_blocks;
    }
  }
}

class ComputeWorker : public Worker {
 public:
  ComputeWorker(const Gpu& gpu, std::unique_ptr<BatchRunner> runner, const ComputeQueues& queues,
                WorkerKind kind)
      : gpu_(gpu), runner_(std::move(runner)), queues_(queues), kind_(kind) {}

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

    const absl::StatusOr<BatchReport> report = CatchExceptions([&] { return RunTurns(tasks); });
    if (report.ok()) Record(batch_id, *report, tasks);
    for (ComputeTask* task : tasks) {
      Program& program = *task->program;
      if (!report.ok() || !program.Continue()) {
        task->End(report.ok() ? program.status : report.status());
      } else if (kind_ == WorkerKind::kLong) {
        if (!program.RunsLong()) task->MoveTo(*queues_.short_work);
      } else if (queues_.long_work != nullptr && program.RunsLongNext()) {
        task->MoveTo(*queues_.long_work);
      }
    }
  }

 private:
  // A program that learns the length of its results fetches them at once, rather than queueing
  // again.
  absl::StatusOr<BatchReport> RunTurns(std::span<ComputeTask* const> tasks) {
    Batch batch = BatchRunner::NewBatch(/*takes_long=*/kind_ == WorkerKind::kLong ||
                                        queues_.long_work == nullptr);
    for (int owner = 0; ComputeTask* task : tasks)
      batch.Take(owner++, *task->program, kGpuTurnCostNs);
    ASSIGN_OR_RETURN(BatchReport report, runner_->Run(std::move(batch)));
    Batch sequel = BatchRunner::NewBatch();
    for (size_t owner = 0; owner < tasks.size(); ++owner) {
      Program& program = *tasks[owner]->program;
      if (!program.has_work() && program.Continue())
        sequel.Take(static_cast<int>(owner), program, kGpuTurnCostNs);
    }
    if (sequel.empty()) return report;
    ASSIGN_OR_RETURN(BatchReport later, runner_->Run(std::move(sequel)));
    report.Append(std::move(later));
    return report;
  }

  static absl::Status Plan(ComputeTask& task) {
    if (task.program) return absl::OkStatus();
    ASSIGN_OR_RETURN(task.program, CatchExceptions(task.plan));
    return absl::OkStatus();
  }

  const Gpu& gpu_;
  const std::unique_ptr<BatchRunner> runner_;
  const ComputeQueues& queues_;
  const WorkerKind kind_;
};

}  // namespace

std::unique_ptr<Task> MakeComputeTask(Dispatcher& dispatcher, int lane, int64_t cost_ns,
                                      ProgramMaker plan) {
  return std::make_unique<ComputeTask>(dispatcher, lane, cost_ns, std::move(plan));
}

absl::StatusOr<std::unique_ptr<Worker>> MakeComputeWorker(const Gpu& gpu,
                                                          const ComputeQueues& queues,
                                                          WorkerKind kind) {
  ASSIGN_OR_RETURN(std::unique_ptr<BatchRunner> runner,
                   BatchRunner::Create(gpu, /*urgent=*/kind == WorkerKind::kShort));
  return std::make_unique<ComputeWorker>(gpu, std::move(runner), queues, kind);
}

}  // namespace gridfill
