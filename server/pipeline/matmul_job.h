// One product, from its request to its result.
#pragma once

#include <utility>

#include "server/pipeline/pipeline.h"

namespace gridfill {

class MatMulJob : public AdmittedJob {
 public:
  MatMulJob(Pipeline& pipeline, MatMulWork work) : AdmittedJob(pipeline), work_(std::move(work)) {}

  // Once the job has ended well.
  const MatMulWork& result() const { return work_; }

 private:
  Stage NextStage() override;

  MatMulWork work_;
  bool computing_ = false;
};

// The most that a product holds at once, on either back end.
int64_t MemoryBytes(const MatMulWork& work);

}  // namespace gridfill
