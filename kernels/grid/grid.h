// The flat grid: unequal pieces of work laid end to end, one block for each real tile.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define GRIDFILL_HD __host__ __device__ __forceinline__
#else
#define GRIDFILL_HD inline
#endif

namespace gridfill {

template <typename Int>
GRIDFILL_HD constexpr Int CeilDiv(Int value, Int divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Int>
GRIDFILL_HD constexpr Int RoundUp(Int value, Int multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// The nearest whole number, halves up; 0 where there is nothing to divide by.
template <typename Sum>
GRIDFILL_HD Sum RoundedQuotient(Sum sum, Sum divisor) {
  return divisor == 0 ? 0 : (sum + divisor / 2) / divisor;
}

// Rows in GPU memory start at multiples of this. Kernels may read and overwrite the padding.
inline constexpr int64_t kRowAlignmentBytes = 16;

constexpr int64_t PitchBytes(int64_t row_bytes) { return RoundUp(row_bytes, kRowAlignmentBytes); }

// In units that each kernel chooses: bytes, pixels or elements across, and rows down.
struct Extent {
  int width = 0;
  int height = 0;

  bool operator==(const Extent&) const = default;
};

struct Point {
  int x = 0;
  int y = 0;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  GRIDFILL_HD int right() const { return x + width; }
  GRIDFILL_HD int bottom() const { return y + height; }
  int64_t area() const { return int64_t{width} * height; }
  bool operator==(const Rect&) const = default;
};

// The smallest rectangle that holds `rect`, on a grid that is `factor` times coarser.
inline Rect Coarsened(Rect rect, Extent factor) {
  const int x = rect.x / factor.width;
  const int y = rect.y / factor.height;
  return {x, y, CeilDiv(rect.right(), factor.width) - x, CeilDiv(rect.bottom(), factor.height) - y};
}

// `rect` with a margin on every side, cut to an image of `size`.
inline Rect Widened(Rect rect, Extent margin, Extent size) {
  const int x = std::max(rect.x - margin.width, 0);
  const int y = std::max(rect.y - margin.height, 0);
  return {x, y, std::min(rect.right() + margin.width, size.width) - x,
          std::min(rect.bottom() + margin.height, size.height) - y};
}

// One piece of work, as a kernel finds it.
struct alignas(16) Entry {
  std::byte params[112];
  Extent extent;
  int tile_height = 0;  // the grid's, unless the variant tapers
  int constants_offset_words = 0;
};

// SM ids can have gaps, so this is well above any card's count.
inline constexpr int kMaxSmIds = 512;

// The only argument of every kernel. Its pointers are to GPU memory.
struct Grid {
  const int* first_blocks;  // ascending, one for each entry
  const Entry* entries;
  const uint32_t* constants;
  uint8_t* sm_seen;  // kMaxSmIds flags
  int entry_count;
  Extent tile;
  unsigned long long* reports;  // one for each entry, starting at 0; see WorkItem::report
};

GRIDFILL_HD int CountTiles(Extent extent, Extent tile) {
  return CeilDiv(extent.width, tile.width) * CeilDiv(extent.height, tile.height);
}

// The last entry that starts at or before `block`.
GRIDFILL_HD int FindEntry(const int* first_blocks, int entry_count, int block) {
  int low = 0;
  while (entry_count > 1) {
    const int half = entry_count / 2;
    if (first_blocks[low + half] <= block) low += half;
    entry_count -= half;
  }
  return low;
}

// Tiles are numbered along rows, and those at the far edges are cut to the extent.
GRIDFILL_HD Rect TileRect(Extent extent, Extent tile, int index) {
  const int across = CeilDiv(extent.width, tile.width);
  const int x = index % across * tile.width;
  const int y = index / across * tile.height;
  return {x, y, extent.width - x < tile.width ? extent.width - x : tile.width,
          extent.height - y < tile.height ? extent.height - y : tile.height};
}

}  // namespace gridfill
