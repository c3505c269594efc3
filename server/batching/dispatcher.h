// Threads that take batches from a queue as soon as they are free.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/batching/batch_queue.h"
#include "server/batching/job.h"

namespace gridfill {

// What one of a dispatcher's threads does with a batch.
class Worker {
 public:
  virtual ~Worker() = default;

  // Runs a band of each task, and calls End on those that need no more. The tasks are of the type
  // that the dispatcher's owner makes.
  virtual void Run(uint64_t batch_id, std::span<Task* const> batch) = 0;
};

class Dispatcher;

struct DispatcherOptions {
  std::string name;
  BatchLimits limits;
  // How long a new task may be kept waiting for company.
  std::chrono::microseconds batch_wait{0};
  // Told of each batch, on its worker's thread, before its jobs go on. May be empty.
  std::function<void(int size, double run_us)> on_batch;
  // While tasks come closer together than this, one idle worker polls for as long before it sleeps.
  // Waking a thread can take longer than a small request does.
  std::chrono::microseconds poll{0};
  // While this many workers are busy with other than bulk tasks, the rest start only when a full
  // batch waits. Small tasks then share fewer batches, and large ones still spread over all
  // workers.
  int eager_workers = std::numeric_limits<int>::max();
  // While other tasks keep coming, bulk ones get no more workers than this at once. 0 is all but
  // one.
  int bulk_workers = 0;
  // If set, tasks that come to it count as such other tasks too. It outlives this one.
  const Dispatcher* neighbor = nullptr;
};

class Dispatcher {
 public:
  Dispatcher(DispatcherOptions options, std::vector<std::unique_ptr<Worker>> workers);
  // Blocks until the queue is empty and the workers have ended.
  ~Dispatcher();

  // Never blocks for longer than a lock is held.
  void Submit(std::unique_ptr<Task> task) ABSL_LOCKS_EXCLUDED(mutex_);

  // UNAVAILABLE if some batch has been running for longer than `limit`.
  absl::Status CheckProgress(Clock::duration limit) const;

 private:
  struct Thread {
    std::unique_ptr<Worker> worker;
    std::atomic<Clock::time_point> busy_since{Clock::time_point::max()};
    std::thread thread;
  };

  // Blocks until there is a batch. Returns nothing once it is time to stop.
  // `runs_bulk` says whether the thread's last batch was bulk, and then whether this one is.
  std::optional<BatchQueue::Taken> Take(bool& runs_bulk) ABSL_LOCKS_EXCLUDED(mutex_);
  // Lets go of the lock meanwhile.
  void Poll() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool BulkYields() const;
  bool WantsAnotherWorker() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RunBatch(Thread& thread, std::span<const std::unique_ptr<Task>> tasks);
  void Loop(Thread& thread);

  const DispatcherOptions options_;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  BatchQueue queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  Clock::time_point last_queued_at_ ABSL_GUARDED_BY(mutex_);
  int running_ ABSL_GUARDED_BY(mutex_);  // the workers that are not in Take
  int running_bulk_ ABSL_GUARDED_BY(mutex_) = 0;
  bool worth_polling_ ABSL_GUARDED_BY(mutex_) = false;
  // Written under the lock. While it is set, some worker will look at the queue again unasked.
  std::atomic<bool> polling_ = false;
  std::atomic<Clock::time_point> bulk_yields_until_;
  std::vector<Thread> threads_;
};

}  // namespace gridfill
