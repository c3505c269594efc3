// One product, from its request to its result.
#pragma once

#include <utility>

#include "server/pipeline/admitted_job.h"

namespace gridfill {

class MatMulJob : public AdmittedJob {
 public:
  MatMulJob(Pipeline& pipeline, Arrival arrival, MatMulWork work)
      : AdmittedJob(pipeline, std::move(arrival)), work_(std::move(work)) {}

  // Once the job has ended well.
  const MatMulWork& result() const { return work_; }

 private:
  Stage NextStage() override;

  MatMulWork work_;
  enum class Next { kAdmit, kCompute, kConclude } next_ = Next::kAdmit;
};

// The most that a product holds at once, on either back end.
int64_t MemoryBytes(const MatMulWork& work);

}  // namespace gridfill
