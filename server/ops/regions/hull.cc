#include "server/ops/regions/hull.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gridfill {
namespace {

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

}  // namespace

Rect Bounds(std::span<const Rect> rects) {
  Rect bounds = rects.front();
  for (const Rect& rect : rects) {
    const int x = std::min(bounds.x, rect.x);
    const int y = std::min(bounds.y, rect.y);
    bounds = {x, y, std::max(bounds.right(), rect.right()) - x,
              std::max(bounds.bottom(), rect.bottom()) - y};
  }
  return bounds;
}

std::vector<Rect> Hull(std::span<const Rect> rects, Extent size, int granule) {
  const int across = CeilDiv(size.width, granule);
  std::vector<Rect> hull;
  std::vector<int> latest(across, -1);  // the last rectangle that started at each column
  std::vector<Rect> coarse;
  coarse.reserve(rects.size());
  for (const Rect& rect : rects) coarse.push_back(Coarsened(rect, {granule, granule}));
  ForEachSlab(coarse, across, [&](int top, int bottom, const auto& runs) {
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

void DrawUnion(std::span<const Rect> rects, Point corner, const ImageView& plane) {
  std::memset(plane.data, 0, int64_t{plane.height} * plane.pitch_bytes);
  ForEachSlab(rects, corner.x + plane.width, [&](int top, int bottom, const auto& runs) {
    uint8_t* first = plane.Row(top - corner.y);
    for (const Rect& run : runs) std::memset(first + (run.x - corner.x), 255, run.width);
    for (int y = top + 1; y < bottom; ++y) std::memcpy(plane.Row(y - corner.y), first, plane.width);
  });
}

}  // namespace gridfill
