#include "server/batching/dispatcher.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "nvtx3/nvtx3.hpp"
#include "server/base/exceptions.h"

namespace gridfill {
namespace {

// How long after another task bulk ones keep to their share of the workers.
constexpr auto kBulkYieldsFor = std::chrono::milliseconds(100);

// A task may pass through several dispatchers, so they share their ids.
std::atomic<uint64_t> last_batch_id = 0;

}  // namespace

Dispatcher::Dispatcher(DispatcherOptions options, std::vector<std::unique_ptr<Worker>> workers)
    : options_(std::move(options)),
      queue_(options_.limits),
      running_(static_cast<int>(workers.size())),
      threads_(workers.size()) {
  for (size_t i = 0; i < workers.size(); ++i) {
    threads_[i].worker = std::move(workers[i]);
    threads_[i].thread = std::thread([this, i] { Loop(threads_[i]); });
  }
}

Dispatcher::~Dispatcher() {
  {
    absl::MutexLock lock(mutex_);
    stopping_ = true;
    polling_ = false;
    changed_.SignalAll();
  }
  for (Thread& thread : threads_) thread.thread.join();
}

void Dispatcher::Submit(std::unique_ptr<Task> task) {
  task->job().metrics().clock.Enter(StageClock::kQueue);
  const Clock::time_point now = task->queued_at_ = Clock::now();
  absl::MutexLock lock(mutex_);
  if (!task->job().bulk()) bulk_yields_until_ = now + kBulkYieldsFor;
  queue_.Push(std::move(task));
  worth_polling_ = options_.poll > (now - std::exchange(last_queued_at_, now));
  if (WantsAnotherWorker() && !polling_.exchange(false)) changed_.Signal();
}

absl::Status Dispatcher::CheckProgress(Clock::duration limit) const {
  const Clock::time_point too_early = Clock::now() - limit;
  for (const Thread& thread : threads_) {
    if (thread.busy_since.load() < too_early) {
      return absl::UnavailableError(absl::StrCat("a ", options_.name, " batch has hung for over ",
                                                 absl::FormatDuration(absl::FromChrono(limit))));
    }
  }
  return absl::OkStatus();
}

void Dispatcher::Poll() {
  worth_polling_ = false;
  polling_ = true;
  mutex_.unlock();
  for (const auto end = Clock::now() + options_.poll; polling_ && Clock::now() < end;) {
    std::this_thread::yield();
  }
  mutex_.lock();
  polling_ = false;
}

bool Dispatcher::BulkYields() const {
  const Dispatcher& other = options_.neighbor != nullptr ? *options_.neighbor : *this;
  return Clock::now() < std::max(bulk_yields_until_.load(), other.bulk_yields_until_.load());
}

bool Dispatcher::WantsAnotherWorker() const {
  return running_ - running_bulk_ < options_.eager_workers || stopping_ || queue_.HasFullBatch();
}

std::optional<BatchQueue::Taken> Dispatcher::Take(bool& runs_bulk) {
  const int bulk_workers = options_.bulk_workers > 0
                               ? options_.bulk_workers
                               : std::max(static_cast<int>(threads_.size()) - 1, 1);
  absl::MutexLock lock(mutex_);
  --running_;
  running_bulk_ -= runs_bulk ? 1 : 0;
  while (true) {
    queue_.HoldBackBulk(running_bulk_ >= bulk_workers && BulkYields());
    if (const bool wanted = WantsAnotherWorker(); !wanted || !queue_.HasTask()) {
      if (stopping_) return std::nullopt;
      wanted && worth_polling_ && !polling_ ? Poll() : changed_.Wait(&mutex_);
      continue;
    }
    const Task& next = queue_.Next();
    const auto wait = next.queued_at_ + options_.batch_wait - Clock::now();
    if (wait <= Clock::duration::zero() || next.had_turn_ || stopping_ || queue_.HasFullBatch()) {
      runs_bulk = next.job().bulk();
      ++running_;
      running_bulk_ += runs_bulk ? 1 : 0;
      BatchQueue::Taken taken = queue_.Take();
      // Workers may have slept while bulk was held back.
      if (queue_.HasTask() && WantsAnotherWorker()) changed_.Signal();
      return taken;
    }
    changed_.WaitWithTimeout(&mutex_, absl::FromChrono(wait));
  }
}

void Dispatcher::RunBatch(Thread& thread, std::span<const std::unique_ptr<Task>> tasks) {
  const nvtx3::scoped_range range(options_.name.c_str());
  const Clock::time_point start = Clock::now();
  thread.busy_since = start;
  const absl::Status status = CatchExceptions([&] {
    std::vector<Task*> batch;
    for (const auto& task : tasks) {
      task->job().metrics().clock.Enter(task->job().work_name_);
      task->had_turn_ = true;
      batch.push_back(task.get());
    }
    thread.worker->Run(++last_batch_id, batch);
    return absl::OkStatus();
  });
  thread.busy_since = Clock::time_point::max();
  for (const auto& task : tasks) {
    if (!status.ok() && !task->ended()) task->End(status);
  }
  if (options_.on_batch) options_.on_batch(static_cast<int>(tasks.size()), MicrosSince(start));
}

void Dispatcher::Loop(Thread& thread) {
  pthread_setname_np(pthread_self(), options_.name.substr(0, 15).c_str());
  bool runs_bulk = false;
  while (auto taken = Take(runs_bulk)) {
    for (auto& task : taken->cancelled) {
      task->End(absl::CancelledError("the call was cancelled or its deadline passed"));
      Job::AfterStage(std::move(task));
    }
    if (!taken->batch.empty()) RunBatch(thread, taken->batch);
    for (auto& task : taken->batch) {
      Dispatcher& next = *task->dispatcher_;
      task->ended() ? Job::AfterStage(std::move(task)) : next.Submit(std::move(task));
    }
  }
}

}  // namespace gridfill
