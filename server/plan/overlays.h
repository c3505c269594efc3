// Gets an overlay's pixels ready for the graph: decoded, and in the picture's colour space.
#pragma once

#include "server/plan/inputs.h"

namespace gridfill {

// Of Input::shown. Both inputs have been probed.
ImageLayout ShownLayout(const Input& overlay, const Input& picture);
// What ShowOverlay takes beyond decoding.
Needs ShowingNeeds(const Input& overlay, const Input& picture);

// A watermark comes with every call, so the process remembers the results for small files.
absl::Status ShowOverlay(Input& overlay, const Input& picture, ShouldStop should_stop);

}  // namespace gridfill
