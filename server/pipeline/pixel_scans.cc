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
bool HoldsThroughout(const Picture& picture, Holds holds) {
  const int64_t row_bytes = picture.layout.row_bytes();
  const int64_t step = CeilDiv<int64_t>(64 << 10, row_bytes);
  std::vector<uint8_t> rows;
  for (int64_t y = 0; y < picture.layout.height; y += step) {
    const int64_t count = std::min(step, picture.layout.height - y);
    rows.resize(count * row_bytes);
    GatherRows(picture.rows, y * picture.stride_bytes, picture.stride_bytes, row_bytes, count,
               rows.data(), row_bytes);
    if (!holds(std::span(rows))) return false;
  }
  return true;
}

}  // namespace

bool IsOpaque(const Picture& picture) {
  const int pixel_bytes = picture.layout.pixel_bytes();
  const int sample_bytes = picture.layout.sample_bytes;
  return HoldsThroughout(picture, [&](std::span<const uint8_t> bytes) {
    uint8_t all = 255;
    for (size_t end = pixel_bytes; end <= bytes.size(); end += pixel_bytes) {
      all &= bytes[end - 1] & bytes[end - sample_bytes];
    }
    return all == 255;
  });
}

bool LargestValueIsOne(const Picture& picture) {
  uint8_t any = 0;
  HoldsThroughout(picture, [&](std::span<const uint8_t> bytes) {
    for (const uint8_t value : bytes) any |= value;
    return any <= 1;
  });
  return any == 1;
}

}  // namespace gridfill
