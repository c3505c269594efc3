// The dispatcher's side of the GPU: tasks that are programs, and the workers that run them.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/functional/any_invocable.h"
#include "server/backend/cuda/program.h"
#include "server/batching/dispatcher.h"

namespace gridfill {

// What one batch may cost, and what one task may add to it before it queues again. A JPEG
// batch has a dozen launches that take about a millisecond however few files it holds.
inline constexpr int64_t kGpuBatchCostNs = 6'000'000;
inline constexpr int64_t kGpuTurnCostNs = 2'000'000;

// Called on a worker when the task's turn first comes, so that it takes no GPU memory before.
using ProgramMaker = absl::AnyInvocable<absl::StatusOr<Program>()>;

// `cost_ns` stands in for the program's cost until there is one.
std::unique_ptr<Task> MakeComputeTask(Dispatcher& dispatcher, int lane, int64_t cost_ns,
                                      ProgramMaker plan);

// A task starts in `short_work`. It moves to `long_work` when its next launch is a long-running
// one, and back once it has no such launch left. So uploads, of which a batch holds few, never
// limit how many tasks share a long launch.
struct ComputeQueues {
  std::unique_ptr<Dispatcher> short_work;
  std::unique_ptr<Dispatcher> long_work;  // if null, short_work runs every launch
};

enum class WorkerKind { kShort, kLong };

// `queues` outlives the worker, and is complete before the first task.
absl::StatusOr<std::unique_ptr<Worker>> MakeComputeWorker(const Gpu& gpu,
                                                          const ComputeQueues& queues,
                                                          WorkerKind kind);

}  // namespace gridfill
