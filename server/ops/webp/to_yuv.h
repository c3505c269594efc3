// The part of WebP's encoder that runs on the GPU: its conversion of colours.
#pragma once

#include <memory>

#include "server/codec/codec.h"
#include "server/ops/op.h"

namespace gridfill {

bool ConvertsOnGpu(const ImageLayout& layout, const EncodeOptions& options);

// From an image to YuvPlanes.
std::unique_ptr<GpuOp> ToWebpPlanes(const ImageLayout& input);

}  // namespace gridfill
