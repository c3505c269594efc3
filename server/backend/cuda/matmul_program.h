// Products on the GPU.
#pragma once

#include <cstdint>

#include "kernels/matmul/work.h"
#include "server/backend/cuda/program.h"
#include "server/backend/matmul_work.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// The pinned or the tuned variant. Refuses a pin of another family, whose bits would differ.
absl::StatusOr<const ProductVariant*> ChooseVariant(const TuningTable& tuning,
                                                    const MatMulWork& work);

int64_t GuessCostNs(const MatMulWork& work);

// `work` outlives the program, and has its result once that has ended.
absl::StatusOr<Program> PlanMatMul(const Gpu& gpu, const ProductVariant& variant, MatMulWork& work);

// The product alone, of matrices that are in GPU memory. Unless `pinned`, it may join the launch
// of another variant of its family.
absl::Status AddProduct(const Gpu& gpu, const ProductVariant& variant, bool pinned,
                        const ProductParams& product, Program& program);

// In memory that `owner` holds.
absl::StatusOr<MatrixView> NewMatrix(const Gpu& gpu, int rows, int cols, ElementType type,
                                     Program& owner);

ElementType InputType(ProductFamily family);

inline DeviceRows RowsOf(const MatrixView& view) {
  return {view.data, view.pitch_bytes, int64_t{view.cols} * ElementBytes(view.type), view.rows};
}

}  // namespace gridfill
