// Questions about all the pixels of a picture on the host.
#pragma once

#include "server/backend/blur_work.h"

namespace gridfill {

// `picture` has alpha.
bool IsOpaque(const Picture& picture);

// `picture` has 8-bit samples.
bool LargestValueIsOne(const Picture& picture);

}  // namespace gridfill
