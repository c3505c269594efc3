#include "server/pipeline/admitted_job.h"

#include <memory>
#include <utility>

#include "server/base/bytes.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

constexpr int64_t kBookkeepingBytes = 32 << 10;

}  // namespace

AdmittedJob::AdmittedJob(Pipeline& pipeline, Arrival arrival)
    : Job(arrival.caller.bulk),
      pipeline_(pipeline),
      alive_([&pipeline] { --pipeline.live_jobs; }),
      give_up_at_(arrival.give_up_at),
      payload_(std::move(arrival.payload)),
      claim_(pipeline.work, std::move(arrival.caller)) {
  ++pipeline.live_jobs;
  metrics().clock = arrival.clock;
}

void AdmittedJob::Cancel() {
  Job::Cancel();
  if (charged_bytes_ != 0) return;
  if (seeks_place_) place_->Withdraw();
  claim_.Withdraw();
}

absl::Status AdmittedJob::CheckFits(int64_t bytes) const {
  if (bytes <= pipeline_.limits.work_bytes) return absl::OkStatus();
  return Invalid("the request needs ", CeilDiv(bytes, kMiB),
                 " MiB of memory, past the server's work limit of ",
                 pipeline_.limits.work_bytes / kMiB, " MiB (--max_work_mib)");
}

Stage AdmittedJob::Admit(int64_t bytes, int64_t cost_ns) {
  bytes += kBookkeepingBytes;
  RETURN_IF_ERROR(CheckFits(bytes));
  if (Budget* places = pipeline_.PlacesFor(cost_ns)) {
    place_ = std::make_unique<Budget::Claim>(*places, claim_.caller());
    seeks_place_ = !place_->TryTake(1);
  }
  if (!seeks_place_ && claim_.TryTake(bytes)) {
    OnAdmitted(bytes);
    return nullptr;
  }
  std::unique_ptr<Task> task = pipeline_.quick.MakeTask([this, bytes] {
    if (verdict_.ok()) OnAdmitted(bytes);
    return verdict_;
  });
  task->HoldBack([this, bytes](Task::Release release) {
    metrics().clock.Enter(StageClock::kAdmitWait);
    auto end = [this, release = std::move(release)](absl::Status verdict) mutable {
      verdict_ = std::move(verdict);
      std::move(release)();
    };
    if (!seeks_place_) return Await(claim_, bytes, std::move(end));
    Await(*place_, 1, [this, bytes, end = std::move(end)](absl::Status verdict) mutable {
      verdict.ok() ? Await(claim_, bytes, std::move(end)) : end(std::move(verdict));
    });
  });
  return task;
}

void AdmittedJob::Await(Budget::Claim& claim, int64_t units, Budget::Decided decided) {
  const std::shared_ptr<Job> self = shared_from_this();  // once decided, the job may end
  claim.Await(units, give_up_at_, std::move(decided));
  if (cancelled()) claim.Withdraw();  // Cancel may have come just too early to do so
}

void AdmittedJob::OnAdmitted(int64_t bytes) {
  charged_bytes_ = bytes;
  payload_.Reset();
}

absl::Status AdmittedJob::Recharge(int64_t bytes) {
  RETURN_IF_ERROR(CheckFits(bytes));
  claim_.Resize(charged_bytes_ = bytes + kBookkeepingBytes);
  return absl::OkStatus();
}

bool AdmittedJob::TryRecharge(int64_t bytes) {
  if (!claim_.TryTake(bytes + kBookkeepingBytes)) return false;
  charged_bytes_ = bytes + kBookkeepingBytes;
  return true;
}

void AdmittedJob::ChargeForReply(int64_t bytes) {
  if (place_ != nullptr) place_->Resize(0);
  claim_.Resize(charged_bytes_ = bytes + kBookkeepingBytes, /*waits_for_caller=*/true);
}

}  // namespace gridfill
