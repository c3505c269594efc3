// The host decodes a lossy WebP's planes, which are half the size of its pixels. The GPU makes RGB.
#pragma once

#include "server/formats/gpu_codec.h"

namespace gridfill {

Decoding PlanWebpDecoding(const absl::Cord& file, const FileInfo& header);

}  // namespace gridfill
