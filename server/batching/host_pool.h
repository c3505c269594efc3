// Stages that are plain functions on host threads.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "server/base/bands.h"
#include "server/batching/dispatcher.h"

namespace gridfill {

class HostPool {
 public:
  HostPool(DispatcherOptions options, int threads);
  // One task to a batch.
  HostPool(std::string name, int threads) : HostPool({.name = std::move(name)}, threads) {}

  std::unique_ptr<Task> MakeTask(absl::AnyInvocable<absl::Status()> run);

  // Runs the bands in order until one fails.
  std::unique_ptr<Task> MakeTask(Bands bands);
  // The same, and notes the first one's batch in the job's metrics.
  std::unique_ptr<Task> MakeBatchedTask(int lane, Bands bands);

  // Runs a function that belongs to no job, and that nothing cancels.
  void Post(absl::AnyInvocable<void()> run, bool bulk = false);

  const Dispatcher& dispatcher() const { return dispatcher_; }

 private:
  Dispatcher dispatcher_;
};

}  // namespace gridfill
