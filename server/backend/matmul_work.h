// What a back end is asked to multiply. It has been validated.
#pragma once

#include <string>

#include "absl/strings/cord.h"
#include "kernels/matmul/params.h"

namespace gridfill {

struct Operand {
  // Its shape once transposed, if it is to be.
  int used_rows() const { return transpose ? cols : rows; }
  int used_cols() const { return transpose ? rows : cols; }

  int rows = 0;
  int cols = 0;
  ElementType type = ElementType::kF32;
  bool transpose = false;
  absl::Cord data;  // packed
};

struct MatMulWork {
  int m() const { return a.used_rows(); }
  int n() const { return b.used_cols(); }
  // The terms in each result.
  int k() const { return elementwise ? 1 : a.used_cols(); }

  Operand a;
  Operand b;
  bool elementwise = false;
  bool allow_tf32 = false;
  std::string variant;  // empty for the tuned one
  absl::Cord result;    // m by n, packed F32
};

}  // namespace gridfill
