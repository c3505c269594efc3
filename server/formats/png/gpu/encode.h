// The GPU's PNG encoder, as one node of a request's graph.
#pragma once

#include "server/codec/codec.h"

namespace gridfill {

// Makes a file of what the kernels wrote.
absl::StatusOr<absl::Cord> FinishPng(const ImageLayout& layout, absl::Cord deflated,
                                     const EncodeOptions& options);

}  // namespace gridfill
