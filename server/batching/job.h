// A job is one request's way through the server: a chain of stages, each a Task that a Dispatcher
// queues and runs. One thread at a time works on a job, so only cancelling needs to be atomic.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/batching/metrics.h"

namespace gridfill {

class Dispatcher;
class Job;

// One stage of a job. A long one runs in bands, and queues again after each.
class Task {
 public:
  // Tasks of one `lane` share batches, and lanes take turns.
  explicit Task(Dispatcher& dispatcher, int lane = 0) : dispatcher_(&dispatcher), lane_(lane) {}
  virtual ~Task() = default;

  // A guess at how long the next band takes.
  virtual int64_t NextCostNs() const { return 0; }

  // The task is not queued until `wait` calls its argument, on any thread. For a stage that first
  // waits for something, with no thread held meanwhile.
  using Release = absl::AnyInvocable<void() &&>;
  void HoldBack(absl::AnyInvocable<void(Release) &&> wait) { wait_ = std::move(wait); }

  // For the worker: the stage needs no further band.
  void End(absl::Status status) { outcome_ = std::move(status); }
  // For the worker: its further bands run there.
  void MoveTo(Dispatcher& dispatcher) { dispatcher_ = &dispatcher; }
  bool ended() const { return outcome_.has_value(); }

  Job& job() const { return *job_; }
  int lane() const { return lane_; }

 private:
  friend class Dispatcher;
  friend class Job;

  Dispatcher* dispatcher_;
  const int lane_;
  std::shared_ptr<Job> job_;
  absl::AnyInvocable<void(Release) &&> wait_;
  std::optional<absl::Status> outcome_;
  Clock::time_point queued_at_;
  bool had_turn_ = false;
};

// A null task ends the chain.
using Stage = absl::StatusOr<std::unique_ptr<Task>>;

// Must be owned by a shared_ptr.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Done = absl::AnyInvocable<void(absl::Status) &&>;

  explicit Job(bool bulk = false) : bulk_(bulk) {}
  virtual ~Job() = default;

  // `done` is called once, on any thread, perhaps before this returns. It must be quick.
  void Start(Done done);

  // Queued work is dropped, and running work stops at the end of its band.
  virtual void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }
  // Whether it yields to other jobs.
  bool bulk() const { return bulk_; }

  JobMetrics& metrics() { return metrics_; }

 protected:
  // Called at the start, and when a stage has ended well. It must be quick.
  virtual Stage NextStage() = 0;

  // What the time of the stages from here on counts as.
  void CountWorkAs(StageClock::Name name) { work_name_ = name; }

 private:
  friend class Dispatcher;

  static void AfterStage(std::unique_ptr<Task> task);
  void Advance(const absl::Status& outcome);

  const bool bulk_;
  StageClock::Name work_name_ = StageClock::kPlan;
  std::atomic<bool> cancelled_ = false;
  JobMetrics metrics_;
  Done done_;
};

}  // namespace gridfill
