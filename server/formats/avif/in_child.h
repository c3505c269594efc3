// libaom cannot be interrupted, so a long encode runs in a child process, which can be killed.
// A grid of small cells would do too, but some browsers do not show such a file.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

// Call it first in main. In such a child, it does the work and exits. In a program that never calls
// it, all encodes run on their own thread.
void AllowAvifChildren(int argc, char** argv);

// Gives the bytes of EncodeAvif.
absl::StatusOr<absl::Cord> EncodeAvifStoppably(const ImageLayout& layout, const uint8_t* pixels,
                                               const EncodeOptions& options,
                                               ShouldStop should_stop);

}  // namespace gridfill::codec
