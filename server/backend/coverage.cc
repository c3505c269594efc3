#include "server/backend/coverage.h"

#include <algorithm>
#include <utility>

namespace gridfill {
namespace {

constexpr int kHullGranulePixels = 32;

// The same rectangles on a grid `factor` times coarser, grown outward.
std::vector<Rect> Coarsen(std::span<const Rect> rects, int factor) {
  std::vector<Rect> coarse;
  for (const Rect& rect : rects) {
    const int x = rect.x / factor;
    const int y = rect.y / factor;
    coarse.push_back({x, y, CeilDiv(rect.x + rect.width, factor) - x,
                      CeilDiv(rect.y + rect.height, factor) - y});
  }
  return coarse;
}

// Cuts the image wherever a rectangle starts or ends, and calls `visit(top, bottom, runs)` for each
// slab between cuts, with the runs of covered columns in it. Only x and width of a run are set.
template <typename Visit>
void ForEachSlab(std::span<const Rect> rects, int width, Visit visit) {
  struct Edge {
    int y, left, right, change;
  };
  std::vector<Edge> edges;
  for (const Rect& rect : rects) {
    edges.push_back({rect.y, rect.x, rect.x + rect.width, 1});
    edges.push_back({rect.y + rect.height, rect.x, rect.x + rect.width, -1});
  }
  std::ranges::sort(edges, {}, &Edge::y);
  std::vector<int> steps(width + 1);  // how the count of rectangles changes at each column
  std::vector<Rect> runs;
  for (size_t i = 0; i + 1 < edges.size(); ++i) {
    steps[edges[i].left] += edges[i].change;
    steps[edges[i].right] -= edges[i].change;
    if (edges[i + 1].y == edges[i].y) continue;
    runs.clear();
    for (int x = 0, count = 0; x <= width; count += steps[x++]) {
      if (steps[x] == 0) continue;
      if (count == 0) runs.push_back({.x = x});
      runs.back().width = x - runs.back().x;
    }
    visit(edges[i].y, edges[i + 1].y, runs);
  }
}

std::vector<Rect> Hull(std::span<const Rect> rects, Extent size, int granule) {
  const int across = CeilDiv(size.width, granule);
  std::vector<Rect> hull;
  std::vector<int> latest(across, -1);  // the last rectangle that started at each column
  ForEachSlab(Coarsen(rects, granule), across, [&](int top, int bottom, const auto& runs) {
    for (const Rect& run : runs) {
      Rect* above = latest[run.x] < 0 ? nullptr : &hull[latest[run.x]];
      if (above != nullptr && above->width == run.width && above->y + above->height == top) {
        above->height += bottom - top;
      } else {
        latest[run.x] = static_cast<int>(hull.size());
        hull.push_back({run.x, top, run.width, bottom - top});
      }
    }
  });
  for (Rect& rect : hull) {
    const int x = rect.x * granule;
    const int y = rect.y * granule;
    rect = {x, y, std::min(rect.width * granule, size.width - x),
            std::min(rect.height * granule, size.height - y)};
  }
  return hull;
}

}  // namespace

Coverage Cover(std::span<const Rect> rects, Extent size, int radius) {
  const int row_words = CeilDiv(size.width, 32);
  std::vector<uint32_t> bits(size.height, size.height);  // every row starts as the empty one
  bits.resize(size.height + row_words);
  ForEachSlab(rects, size.width, [&](int top, int bottom, const auto& runs) {
    const size_t first = bits.size();
    std::fill(bits.begin() + top, bits.begin() + bottom, first);
    bits.resize(first + row_words);
    for (const Rect& run : runs) {
      for (int x = run.x; x < run.x + run.width; ++x) bits[first + x / 32] |= 1u << x % 32;
    }
  });
  return {Hull(rects, size, RoundUp(radius / 2 + 1, kHullGranulePixels)), std::move(bits)};
}

std::vector<Rect> CellHull(std::span<const Rect> rects, Extent size, int cell) {
  return Hull(Coarsen(rects, cell), {CeilDiv(size.width, cell), CeilDiv(size.height, cell)},
              CeilDiv(kHullGranulePixels, cell));
}

}  // namespace gridfill
