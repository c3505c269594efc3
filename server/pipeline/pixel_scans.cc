#include "server/pipeline/pixel_scans.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "server/base/bytes.h"

namespace gridfill {
namespace {

// Hands `holds` a few packed rows at a time, until it returns false.
template <typename Holds>
bool HoldsThroughout(const ImageLayout& layout, const HostRows& pixels, Holds holds) {
  const int64_t row_bytes = layout.row_bytes();
  const int64_t step = CeilDiv<int64_t>(64 << 10, row_bytes);
  std::vector<uint8_t> rows;
  for (int64_t y = 0; y < layout.height; y += step) {
    const int64_t count = std::min(step, layout.height - y);
    rows.resize(count * row_bytes);
    GatherRows(pixels.bytes, y * pixels.stride_bytes, pixels.stride_bytes, row_bytes, count,
               rows.data(), row_bytes);
    if (!holds(std::span(rows))) return false;
  }
  return true;
}

}  // namespace

bool IsOpaque(const ImageLayout& layout, const HostRows& pixels) {
  const int pixel_bytes = layout.pixel_bytes();
  const int sample_bytes = layout.sample_bytes;
  return HoldsThroughout(layout, pixels, [&](std::span<const uint8_t> bytes) {
    uint8_t all = 255;
    for (size_t end = pixel_bytes; end <= bytes.size(); end += pixel_bytes) {
      all &= bytes[end - 1] & bytes[end - sample_bytes];
    }
    return all == 255;
  });
}

bool LargestValueIsOne(const ImageLayout& layout, const HostRows& pixels) {
  uint8_t any = 0;
  HoldsThroughout(layout, pixels, [&](std::span<const uint8_t> bytes) {
    for (const uint8_t value : bytes) any |= value;
    return any <= 1;
  });
  return any == 1;
}

}  // namespace gridfill
