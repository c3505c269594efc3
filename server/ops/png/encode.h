// The GPU's PNG encoder, as one stage of a request's graph.
#pragma once

#include <memory>

#include "server/codec/codec.h"
#include "server/ops/op.h"

namespace gridfill {

// Whether the GPU takes this PNG. The host makes smaller files, and is quicker at tiny ones.
bool DeflatesOnGpu(const ImageLayout& layout, const EncodeOptions& options);

// From an image to deflated bytes.
std::unique_ptr<GpuOp> DeflateToPng(const ImageLayout& input);

// From those bytes to a file, on the host.
absl::StatusOr<absl::Cord> FinishPng(const ImageLayout& layout, absl::Cord deflated,
                                     const EncodeOptions& options);

}  // namespace gridfill
