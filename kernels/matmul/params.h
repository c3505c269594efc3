// What the matrix kernels are told.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

enum class ElementType : uint8_t { kF32, kF16, kBf16 };

GRIDFILL_HD constexpr int ElementBytes(ElementType type) {
  return type == ElementType::kF32 ? 4 : 2;
}

// A row-major matrix in GPU memory that something else owns.
struct MatrixView {
  uint8_t* data = nullptr;
  int rows = 0;
  int cols = 0;
  int pitch_bytes = 0;  // a multiple of kRowAlignmentBytes
  ElementType type = ElementType::kF32;

  template <typename Element = uint8_t>
  GRIDFILL_HD Element* Row(int row) const {
    return reinterpret_cast<Element*>(data + int64_t{row} * pitch_bytes);
  }
  MatrixView Part(int first_row, int first_col, int part_rows, int part_cols) const {
    return {Row(first_row) + first_col * ElementBytes(type), part_rows, part_cols, pitch_bytes,
            type};
  }
};

// A product is summed in F32 over this many terms at a time, in order, and those sums are added in
// F64. That bounds the error, and makes the bits depend on nothing but the inputs.
inline constexpr int kChunkTerms = 4096;

// Memory for the sums of each chunk; 0 when there is only one.
constexpr int64_t ProductScratchBytes(int m, int n, int k) {
  return k <= kChunkTerms ? 0 : CeilDiv(k, kChunkTerms) * PitchBytes(4 * int64_t{n}) * m;
}

// c = a * b. The extent is that of c; for the element-wise product, its vectors of four, flat.
struct ProductParams {
  MatrixView a;
  MatrixView b;
  MatrixView c;
};

// Adds up `chunks` matrices shaped as `c`, which lie one after another from `partials`.
struct SumChunksParams {
  const uint8_t* partials;
  MatrixView c;
  int chunks;
};

// Copies a matrix, transposing it, widening it to F32, or both. The extent is that of the output.
struct ArrangeParams {
  MatrixView input;
  MatrixView output;
  bool transpose;
};

}  // namespace gridfill
