// What all jobs share, and what they have in common.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "server/backend/backend.h"
#include "server/base/status.h"
#include "server/batching/admission.h"
#include "server/batching/host_pool.h"
#include "server/pipeline/limits.h"

namespace gridfill {

// It must outlive every job.
struct Pipeline {
  Pipeline(std::unique_ptr<Backend> computer, const Limits& settled, int threads)
      : limits(settled),
        admission(settled.work_bytes),
        quick("quick", std::clamp(threads / 2, 2, 8)),
        headers("headers", threads),
        small_codec("codec", threads),
        large_codec("large codec", threads),
        backend(std::move(computer)) {}

  // A codec cannot pause for others, so large pictures get threads of their own.
  HostPool& CodecFor(int64_t pixels) { return pixels <= 4'000'000 ? small_codec : large_codec; }

  const Limits limits;
  std::atomic<int64_t> live_jobs = 0;
  Admission admission;
  // Neither of these two may wait behind a codec.
  HostPool quick;    // replies, and the headers of small files
  HostPool headers;  // those of large files, and the plans of long chains
  HostPool small_codec;
  HostPool large_codec;
  const std::unique_ptr<Backend> backend;
};

// A job that is charged to the work budget for as long as it exists. One that was refused as busy
// can be started again.
class AdmittedJob : public Job {
 public:
  // The job keeps `slot` until it is admitted, as nothing else accounts for its payload until then.
  void Hold(Lease slot) { slot_ = std::move(slot); }
  // For a job that ended before it was admitted, and will not be started again.
  void ReleaseSlot() { slot_.Reset(); }
  // Whether it ended only because the budget was full, and so can be started again.
  bool refused_as_busy() const { return refused_as_busy_; }

 protected:
  explicit AdmittedJob(Pipeline& pipeline)
      : pipeline_(pipeline), alive_([&pipeline] { --pipeline.live_jobs; }) {
    ++pipeline.live_jobs;
  }

  absl::Status Admit(int64_t bytes) {
    absl::StatusOr<Lease> admitted = pipeline_.admission.Admit(bytes + kBookkeepingBytes);
    refused_as_busy_ = absl::IsResourceExhausted(admitted.status());
    ASSIGN_OR_RETURN(reservation_, std::move(admitted));
    slot_.Reset();
    return absl::OkStatus();
  }

  // For an admitted job whose needs have changed. Once only its results are left, a slow reader
  // holds no more of the budget than those.
  void Recharge(int64_t bytes) {
    reservation_ = pipeline_.admission.Charge(bytes + kBookkeepingBytes);
  }
  Pipeline& pipeline() const { return pipeline_; }

 private:
  static constexpr int64_t kBookkeepingBytes = 32 << 10;

  Pipeline& pipeline_;
  const Lease alive_;
  Lease slot_;
  Lease reservation_;
  bool refused_as_busy_ = false;
};

}  // namespace gridfill
