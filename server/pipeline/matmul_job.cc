#include "server/pipeline/matmul_job.h"

#include <utility>

namespace gridfill {
namespace {

int64_t PitchedBytes(int64_t rows, int64_t cols, int element_bytes = 4) {
  return rows * PitchBytes(cols * element_bytes);
}

// Its message, its copy as sent, and one transposed or widened if it may need that.
int64_t OperandBytes(const Operand& operand) {
  const bool arranged = operand.transpose || operand.type != ElementType::kF32;
  return static_cast<int64_t>(operand.data.size()) +
         PitchedBytes(operand.rows, operand.cols, ElementBytes(operand.type)) +
         (arranged ? PitchedBytes(operand.used_rows(), operand.used_cols()) : 0);
}

}  // namespace

int64_t MemoryBytes(const MatMulWork& work) {
  return OperandBytes(work.a) + OperandBytes(work.b) + PitchedBytes(work.m(), work.n()) +
         ProductScratchBytes(work.m(), work.n(), work.k());
}

Stage MatMulJob::NextStage() {
  if (next_ == Next::kConclude) {
    work_.a.data.Clear();
    work_.b.data.Clear();
    ChargeForReply(static_cast<int64_t>(work_.result.size()));
    return nullptr;
  }
  if (std::exchange(next_, Next::kCompute) == Next::kAdmit) {
    RETURN_IF_ERROR(CheckResultSize(int64_t{4} * work_.m() * work_.n(), pipeline().limits));
    Stage waiting = Admit(MemoryBytes(work_));
    if (!waiting.ok() || *waiting != nullptr) return waiting;
  }
  next_ = Next::kConclude;
  CountWorkAs(StageClock::kCompute);
  return pipeline().backend->MatMul(work_);
}

}  // namespace gridfill
