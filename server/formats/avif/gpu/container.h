// The boxes around one coded AV1 picture. libavif cannot wrap a stream that is already coded.
#pragma once

#include <string>

#include "server/codec/codec.h"

namespace gridfill {

// `stream` has 8 bits, in 4:2:0 or grey as `layout` is. The options' profile suits the layout.
absl::Cord WrapAvif(const ImageLayout& layout, std::string stream, const EncodeOptions& options);

}  // namespace gridfill
