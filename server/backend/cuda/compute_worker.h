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

// If `short_work` is set, this is a worker for long-running launches, and its batches have no limit
// on cost. A task moves to `short_work` once it has no such launch left.
absl::StatusOr<std::unique_ptr<Worker>> MakeComputeWorker(const Gpu& gpu,
                                                          Dispatcher* short_work = nullptr);

}  // namespace gridfill
