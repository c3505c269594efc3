// What the row kernels for bytes share. They take a row's pixels in groups of four.
#pragma once

#include <vector>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"
#include "kernels/resize/weights.h"

namespace gridfill {

using ByteSums = ResampleSums<PixelType<uint8_t, 1>, false>;

// From a group's words to a word for each channel.
template <int kChannels>
__device__ __forceinline__ void SplitChannels(const uint32_t (&words)[kChannels],
                                              uint32_t (&planes)[kChannels]) {
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    const auto pair = [&](int a, int b) {
      return __byte_perm(words[a / 4], words[b / 4], a % 4 | (4 + b % 4) << 4);
    };
    planes[c] =
        __byte_perm(pair(c, c + kChannels), pair(c + 2 * kChannels, c + 3 * kChannels), 0x5410);
  }
}

std::vector<Variant> TensorRowVariants();

}  // namespace gridfill
