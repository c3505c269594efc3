// Reads any bytes as an .npy file, and as the header's dictionary of one.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "client/cli/npy.h"

namespace {

void Fuzz(std::string_view file) {
  const absl::StatusOr<gridfill::NpyMatrix> matrix = gridfill::ParseNpy(file);
  const bool sound = matrix.ok() ? matrix->data.size() == uint64_t{matrix->rows} * matrix->cols *
                                                              (matrix->half ? 2 : 4)
                                 : absl::IsInvalidArgument(matrix.status());
  if (!sound) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size_bytes) {
  const std::string bytes(reinterpret_cast<const char*>(data), size_bytes);
  Fuzz(bytes);
  Fuzz(std::string("\x93NUMPY\x01\x00\x50\x00", 10) + bytes);
  return 0;
}
