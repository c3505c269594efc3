#include <utility>

#include "server/ops/context.h"
#include "server/rpc/messages.h"

namespace gridfill {
namespace {

absl::StatusOr<Operand> ReadOperand(const v1::Matrix& matrix, bool transpose,
                                    const std::string& field) {
  RETURN_IF_ERROR(CheckRange(matrix.rows(), 1, kMaxMatrixSide, field + ".rows"));
  RETURN_IF_ERROR(CheckRange(matrix.cols(), 1, kMaxMatrixSide, field + ".cols"));
  RETURN_IF_ERROR(CheckEnum(matrix.element_type(), field + ".element_type"));
  ElementType type = ElementType::kF32;
  if (matrix.element_type() == v1::ELEMENT_TYPE_F16) type = ElementType::kF16;
  if (matrix.element_type() == v1::ELEMENT_TYPE_BF16) type = ElementType::kBf16;
  const uint64_t size_bytes = uint64_t{matrix.rows()} * matrix.cols() * ElementBytes(type);
  if (matrix.data().size() != size_bytes) {
    return Invalid(field, ".data has ", matrix.data().size(), " bytes, but ", matrix.rows(), " by ",
                   matrix.cols(), " elements of ", ElementBytes(type), " bytes make ", size_bytes);
  }
  return Operand{static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()), type, transpose,
                 matrix.data()};
}

absl::Status CheckShapes(const MatMulWork& work) {
  const auto& [a, b] = std::tie(work.a, work.b);
  const bool fit = work.elementwise
                       ? a.used_rows() == b.used_rows() && a.used_cols() == b.used_cols()
                       : a.used_cols() == b.used_rows();
  if (fit) return absl::OkStatus();
  const auto describe = [](const Operand& operand) {
    return absl::StrCat(operand.used_rows(), " by ", operand.used_cols(),
                        operand.transpose ? " once transposed" : "");
  };
  return Invalid(work.elementwise ? "a and b must have the same rows and cols"
                                  : "a's cols must equal b's rows",
                 ", but a is ", describe(a), " and b is ", describe(b));
}

}  // namespace

absl::StatusOr<std::shared_ptr<MatMulJob>> MakeJob(v1::MatMulRequest request, Pipeline& pipeline,
                                                   Arrival arrival) {
  MatMulWork work;
  ASSIGN_OR_RETURN(work.a, ReadOperand(request.a(), request.transpose_a(), "a"));
  ASSIGN_OR_RETURN(work.b, ReadOperand(request.b(), request.transpose_b(), "b"));
  RETURN_IF_ERROR(CheckEnum(request.mode(), "mode"));
  RETURN_IF_ERROR(CheckEnum(request.precision(), "precision"));
  work.elementwise = request.mode() == v1::MAT_MUL_MODE_ELEMENTWISE;
  work.allow_tf32 = request.precision() == v1::PRECISION_TF32;
  RETURN_IF_ERROR(CheckShapes(work));
  RETURN_IF_ERROR(CheckListed(request.launch(), pipeline));
  work.variant = std::move(*request.mutable_launch()->mutable_variant());
  return std::make_shared<MatMulJob>(pipeline, std::move(arrival), std::move(work));
}

void FillResult(const MatMulJob& job, v1::MatMulResponse& response) {
  v1::Matrix& c = *response.mutable_c();
  c.set_rows(job.result().m());
  c.set_cols(job.result().n());
  c.set_element_type(v1::ELEMENT_TYPE_F32);
  c.set_data(job.result().result);
}

}  // namespace gridfill
