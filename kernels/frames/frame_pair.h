// Compares a frame of an animation with the one before it, on the host or on the GPU.
#pragma once

#include <cstdint>

#include "kernels/grid/image_view.h"

namespace gridfill {

struct FramePair {
  static constexpr int kBleedPixels = 2;

  // False outside the frame.
  GRIDFILL_HD bool Differs(int x, int y) const {
    if (x < 0 || y < 0 || x >= now.width || y >= now.height) return false;
    const int64_t start = int64_t{y} * now.pitch_bytes + x * now.pixel_bytes();
    for (int64_t at = start; at < start + now.pixel_bytes(); ++at) {
      if (now.data[at] != before[at]) return true;
    }
    return false;
  }

  // Only an opaque pixel can be laid over the frame before, as any other would mix with it.
  GRIDFILL_HD bool IsOpaque(int x, int y) const {
    const uint8_t* end = now.Row(y) + (x + 1) * now.pixel_bytes();
    return now.channels % 2 == 1 || (end[-1] & end[-now.sample_bytes]) == 255;
  }

  // Whether a lossy frame draws this pixel. A moving thing's colour bleeds into the pixels beside
  // it, and would stay there as a trail if only the changes were drawn.
  GRIDFILL_HD bool IsRedrawn(int x, int y) const {
    if (Differs(x, y)) return true;
    if (!IsOpaque(x, y)) return false;
    for (int step = 1; step <= kBleedPixels; ++step) {
      for (int i = 0; i < 9; ++i) {
        if (i != 4 && Differs(x + step * (i % 3 - 1), y + step * (i / 3 - 1))) return true;
      }
    }
    return false;
  }

  ImageView now;
  const uint8_t* before;  // laid out as `now`
};

}  // namespace gridfill
