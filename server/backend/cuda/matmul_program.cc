#include "server/backend/cuda/matmul_program.h"

#include <algorithm>
#include <utility>

#include "server/backend/cuda/product_classes.h"

namespace gridfill {
namespace {

// Operands of unequal types are widened to F32.
ProductFamily WantedFamily(const MatMulWork& work) {
  if (work.elementwise) return ProductFamily::kElementwise;
  if (work.a.type == work.b.type && work.a.type == ElementType::kF16) return ProductFamily::kF16;
  if (work.a.type == work.b.type && work.a.type == ElementType::kBf16) return ProductFamily::kBf16;
  return work.allow_tf32 ? ProductFamily::kTf32 : ProductFamily::kFp32;
}

// Brings an operand to the GPU, in the one layout that the kernels read.
absl::StatusOr<MatrixView> AddOperand(const Gpu& gpu, const Operand& operand, ElementType type,
                                      Program& program) {
  ASSIGN_OR_RETURN(const MatrixView stored,
                   NewMatrix(gpu, operand.rows, operand.cols, operand.type, program));
  program.AddUpload({operand.data, RowsOf(stored).row_bytes}, RowsOf(stored));
  if (!operand.transpose && operand.type == type) return stored;
  ASSIGN_OR_RETURN(const MatrixView used,
                   NewMatrix(gpu, operand.used_rows(), operand.used_cols(), type, program));
  program.rounds.resize(1);  // both operands share it
  program.rounds[0].push_back(ArrangeWork({stored, used, operand.transpose}));
  return used;
}

}  // namespace

ElementType InputType(ProductFamily family) {
  if (family == ProductFamily::kF16) return ElementType::kF16;
  return family == ProductFamily::kBf16 ? ElementType::kBf16 : ElementType::kF32;
}

absl::StatusOr<MatrixView> NewMatrix(const Gpu& gpu, int rows, int cols, ElementType type,
                                     Program& owner) {
  const int64_t pitch_bytes = PitchBytes(int64_t{cols} * ElementBytes(type));
  ASSIGN_OR_RETURN(uint8_t* data, owner.Allocate(gpu, pitch_bytes * rows));
  return MatrixView{data, rows, cols, static_cast<int>(pitch_bytes), type};
}

absl::StatusOr<const ProductVariant*> ChooseVariant(const TuningTable& tuning,
                                                    const MatMulWork& work) {
  ASSIGN_OR_RETURN(const ProductVariant* tuned,
                   TunedVariant(tuning, WantedFamily(work), work.m(), work.n()));
  if (work.variant.empty()) return tuned;
  ASSIGN_OR_RETURN(const ProductVariant* pinned, FindProductVariant(work.variant));
  if (pinned->family == tuned->family) return pinned;
  return Invalid("launch.variant ", pinned->name,
                 " is for another mode, element type or precision");
}

int64_t GuessCostNs(const MatMulWork& work) {
  const int64_t results = int64_t{work.m()} * work.n();
  return GatherAndUploadCostNs(static_cast<int64_t>(work.a.data.size() + work.b.data.size())) +
         results * work.k() / 20'000 + TransferCostNs(4 * results);
}

absl::StatusOr<Program> PlanMatMul(const Gpu& gpu, const ProductVariant& variant,
                                   MatMulWork& work) {
  Program program;
  ProductParams product;
  ASSIGN_OR_RETURN(product.a, AddOperand(gpu, work.a, InputType(variant.family), program));
  ASSIGN_OR_RETURN(product.b, AddOperand(gpu, work.b, InputType(variant.family), program));
  ASSIGN_OR_RETURN(product.c, NewMatrix(gpu, work.m(), work.n(), ElementType::kF32, program));
  RETURN_IF_ERROR(AddProduct(gpu, variant, /*pinned=*/!work.variant.empty(), product, program));
  work.result = program.AddDownload(gpu, RowsOf(product.c));
  return program;
}

absl::Status AddProduct(const Gpu& gpu, const ProductVariant& variant, bool pinned,
                        const ProductParams& product, Program& program) {
  const int k = variant.family == ProductFamily::kElementwise ? 1 : product.a.cols;
  ASSIGN_OR_RETURN(uint8_t* scratch,
                   program.Allocate(gpu, ProductScratchBytes(product.c.rows, product.c.cols, k)));
  Rounds rounds = ProductWork(variant, product, scratch);
  for (WorkItem& item : rounds.front()) item.pinned = pinned;
  program.AddRounds(std::move(rounds));
  return absl::OkStatus();
}

}  // namespace gridfill
