// Chooses a palette of up to 256 colours. giflib's own keeps only 5 bits of each channel.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace gridfill::codec {

using Rgba = std::array<uint8_t, 4>;

inline constexpr int kLeastOpaqueAlpha = 128;

struct Quantized {
  std::vector<std::array<uint8_t, 3>> palette;
  int transparent_index = -1;
  std::vector<uint8_t> indices;  // one for each pixel
};

// It is exact if the colours fit. With `transparent`, one entry is set aside for the pixels below
// kLeastOpaqueAlpha. Without it there are no such pixels.
Quantized Quantize(std::span<const Rgba> pixels, bool transparent);

}  // namespace gridfill::codec
