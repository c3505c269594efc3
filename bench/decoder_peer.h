// nvJPEG's hardware decoder with nothing else to do.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/base/image.h"

namespace gridfill {

// In batches of 128 copies of `file`, which decodes to `layout`.
absl::StatusOr<double> HardwareDecodesPerS(const std::string& file, const ImageLayout& layout,
                                           double seconds);

}  // namespace gridfill
