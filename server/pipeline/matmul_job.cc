#include "server/pipeline/matmul_job.h"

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
  if (computing_) {
    work_.a.data.Clear();
    work_.b.data.Clear();
    Recharge(static_cast<int64_t>(work_.result.size()));
    return nullptr;
  }
  RETURN_IF_ERROR(CheckResultSize(int64_t{4} * work_.m() * work_.n(), pipeline().limits));
  RETURN_IF_ERROR(Admit(MemoryBytes(work_)));
  computing_ = true;
  return pipeline().backend->MatMul(work_);
}

}  // namespace gridfill
