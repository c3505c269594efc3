// An encode that its library cannot interrupt runs in a child process, which can be killed.
#pragma once

#include <optional>

#include "server/codec/codec.h"

namespace gridfill::codec {

// Call it first in main. In such a child, it does the work and exits.
void AllowEncodingChildren(int argc, char** argv);

// What the format's Encoder gives, unless that needs the options' density or source file. Nothing
// if children are not allowed, or cannot start.
std::optional<absl::StatusOr<absl::Cord>> EncodeInChild(const ImageLayout& layout,
                                                        const uint8_t* pixels,
                                                        const EncodeOptions& options,
                                                        ShouldStop should_stop);

}  // namespace gridfill::codec
