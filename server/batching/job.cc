#include "server/batching/job.h"

#include "server/base/exceptions.h"
#include "server/batching/dispatcher.h"

namespace gridfill {

void Job::Start(Done done) {
  done_ = std::move(done);
  Advance(absl::OkStatus());
}

void Job::AfterStage(std::unique_ptr<Task> task) {
  const std::shared_ptr<Job> job = std::move(task->job_);
  const absl::Status outcome = *std::move(task->outcome_);
  task.reset();  // gives its memory back before the next stage takes more
  job->Advance(outcome);
}

void Job::Advance(const absl::Status& outcome) {
  Stage next = outcome.ok() ? CatchExceptions([this] { return NextStage(); }) : Stage(outcome);
  if (!next.ok() || *next == nullptr) {
    std::exchange(done_, nullptr)(next.status());
    return;
  }
  Task& task = **next;
  task.job_ = shared_from_this();
  if (!task.wait_) return task.dispatcher_->Submit(*std::move(next));
  const std::shared_ptr<Job> self = task.job_;  // once released, the job may end at any moment
  std::exchange(task.wait_, nullptr)([held = *std::move(next)]() mutable {
    Dispatcher& dispatcher = *held->dispatcher_;
    dispatcher.Submit(std::move(held));
  });
}

}  // namespace gridfill
