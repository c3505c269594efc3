// Matrices in NumPy's .npy format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace gridfill {

struct NpyMatrix {
  uint32_t rows = 0;
  uint32_t cols = 0;
  bool half = false;           // F16 rather than F32
  std::string data;            // row-major and little-endian
  std::string converted_from;  // such as "float64"; empty if the values are as stored
};

// Reads a two-dimensional array of floats or integers, in either order and of either endianness.
// Anything else is refused by name.
absl::StatusOr<NpyMatrix> ParseNpy(std::string_view file);

// What goes before row-major F32 data.
std::string NpyHeader(uint32_t rows, uint32_t cols);

}  // namespace gridfill
