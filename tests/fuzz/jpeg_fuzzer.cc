// Holds the plain functions of the GPU's JPEG decoder against libjpeg-turbo, on any bytes.

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "tests/support/jpeg_model.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size_bytes) {
  const std::string_view file(reinterpret_cast<const char*>(data), size_bytes);
  const absl::StatusOr<gridfill::FileInfo> info = gridfill::Probe(file, int64_t{128} * 128);
  if (!info.ok() || info->format != gridfill::FileFormat::kJpeg) return -1;
  gridfill::ModelCarry(file, *info);
  const auto pixels = gridfill::ModelDecode(file, *info);
  if (!pixels) return 0;
  std::vector<uint8_t> want(pixels->size());
  CHECK(gridfill::Decode(file, *info, want.data(), gridfill::Never).ok());
  CHECK(*pixels == want);
  return 0;
}
