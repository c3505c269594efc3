// The GPU's PNG decoder, as one node of a request's graph.
#pragma once

#include "server/formats/gpu_codec.h"

namespace gridfill {

Decoding PlanPngDecoding(const absl::Cord& file, const FileInfo& header);

}  // namespace gridfill
