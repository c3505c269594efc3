#include "server/formats/gif/quantize.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace gridfill::codec {
namespace {

struct Counted {
  Rgba color;
  uint32_t pixels;
};

// Colours that will share an entry.
struct Box {
  explicit Box(std::span<Counted> own) : colors(own) {
    for (int c = 0; c < 3; ++c) {
      // Integer sums do not depend on the colours' order, which is a hash table's.
      int64_t pixels = 0, sum = 0, squares = 0;
      for (const Counted& counted : colors) {
        const int64_t value = counted.color[c];
        pixels += counted.pixels;
        sum += value * counted.pixels;
        squares += value * value * counted.pixels;
      }
      mean[c] = static_cast<double>(sum) / static_cast<double>(pixels);
      const double spread = static_cast<double>(squares) - static_cast<double>(sum) * mean[c];
      if (colors.size() == 1 || spread <= error) continue;
      error = spread;
      axis = c;
    }
  }

  std::span<Counted> colors;
  std::array<double, 3> mean = {};
  int axis = 0;      // the channel that varies most
  double error = 0;  // the sum of squared differences from the mean, in that channel
};

uint32_t Key(Rgba color) { return color[0] | color[1] << 8 | color[2] << 16; }

}  // namespace

Quantized Quantize(std::span<const Rgba> pixels, bool transparent) {
  // It holds each colour's count at first, and its index later.
  absl::flat_hash_map<uint32_t, uint32_t> by_color;
  for (const Rgba& pixel : pixels) {
    if (pixel[3] >= kLeastOpaqueAlpha) ++by_color[Key(pixel)];
  }
  std::vector<Counted> colors;
  colors.reserve(by_color.size());
  for (const auto [key, count] : by_color) {
    colors.push_back({{static_cast<uint8_t>(key), static_cast<uint8_t>(key >> 8),
                       static_cast<uint8_t>(key >> 16)},
                      count});
  }

  // The box with the largest error is cut at its mean, until the palette is full.
  std::vector<Box> boxes;
  if (!colors.empty()) boxes.emplace_back(colors);
  while (!boxes.empty() && boxes.size() < (transparent ? 255 : 256)) {
    Box& worst = *std::ranges::max_element(boxes, {}, &Box::error);
    const std::span<Counted> all = worst.colors;
    const std::span<Counted> upper = std::ranges::partition(all, [&](const Counted& counted) {
      return counted.color[worst.axis] <= worst.mean[worst.axis];
    });
    if (upper.empty() || upper.size() == all.size()) break;
    worst = Box(all.first(all.size() - upper.size()));
    boxes.emplace_back(upper);
  }

  Quantized result;
  if (transparent) {
    result.transparent_index = 0;
    result.palette.emplace_back();
  }
  for (const Box& box : boxes) {
    for (const Counted& counted : box.colors) by_color[Key(counted.color)] = result.palette.size();
    auto& entry = result.palette.emplace_back();
    for (int c = 0; c < 3; ++c) entry[c] = static_cast<uint8_t>(std::lround(box.mean[c]));
  }
  result.indices.reserve(pixels.size());
  for (const Rgba& pixel : pixels) {
    result.indices.push_back(pixel[3] < kLeastOpaqueAlpha ? 0 : by_color[Key(pixel)]);
  }
  return result;
}

}  // namespace gridfill::codec
