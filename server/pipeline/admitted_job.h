// A job that is charged to the work budget for as long as it exists.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "server/batching/budget.h"
#include "server/batching/job.h"
#include "server/batching/lease.h"
#include "server/pipeline/pipeline.h"

namespace gridfill {

// What a job takes over from the call that read its request.
struct Arrival {
  Caller caller;
  StageClock clock;
  // When it is refused as busy, if it has not been admitted by then.
  Clock::time_point give_up_at = Clock::time_point::max();
  // Accounts for the payload until the job is admitted, or ends.
  Lease payload;
};

class AdmittedJob : public Job {
 public:
  void Cancel() override;

  // 0 until it is admitted.
  int64_t charged_bytes() const { return charged_bytes_; }
  // For a job that has ended, perhaps before it was admitted.
  void ReleasePayload() { payload_.Reset(); }

 protected:
  AdmittedJob(Pipeline& pipeline, Arrival arrival);

  // Gives a null task if the job is admitted at once, and else one that ends when it has been.
  Stage Admit(int64_t bytes, int64_t cost_ns = 0);
  // For an admitted job whose needs have changed. It has done part of its work, so it is not sent
  // back to wait. Its new charge may pass the budget for a moment.
  absl::Status Recharge(int64_t bytes);
  // The same, unless the budget has no room or others wait for it.
  bool TryRecharge(int64_t bytes);
  // Once only its reply is left, so that a slow reader holds no more of the budget than that.
  void ChargeForReply(int64_t bytes);

  Pipeline& pipeline() const { return pipeline_; }

 private:
  absl::Status CheckFits(int64_t bytes) const;
  // Calls `decided` once the claim has its units, or will not get them.
  void Await(Budget::Claim& claim, int64_t units, Budget::Decided decided);
  void OnAdmitted(int64_t bytes);

  Pipeline& pipeline_;
  const Lease alive_;
  const Clock::time_point give_up_at_;
  Lease payload_;
  Budget::Claim claim_;
  std::unique_ptr<Budget::Claim> place_;   // see Pipeline::places
  std::atomic<bool> seeks_place_ = false;  // lets Cancel use it, from any thread
  absl::Status verdict_;
  std::atomic<int64_t> charged_bytes_ = 0;
};

}  // namespace gridfill
