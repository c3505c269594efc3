// Questions about all the pixels of a picture on the host.
#pragma once

#include "server/base/bytes.h"
#include "server/base/image.h"

namespace gridfill {

// `layout` has alpha.
bool IsOpaque(const ImageLayout& layout, const HostRows& pixels);

// `layout` has 8-bit samples.
bool LargestValueIsOne(const ImageLayout& layout, const HostRows& pixels);

}  // namespace gridfill
