// nvJPEG at its best, on copies of one colour file.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace gridfill {

inline constexpr int kNvjpegBatch = 128;

// In batches on the card's JPEG engines, to RGB in GPU memory.
absl::StatusOr<double> NvjpegDecodesPerS(const std::string& file, double seconds);

// On four threads, from the file's RGB to a scan of quality 90 and 4:2:0. Both are in GPU memory.
absl::StatusOr<double> NvjpegEncodesPerS(const std::string& file, double seconds);

}  // namespace gridfill
