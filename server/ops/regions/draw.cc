#include "server/ops/regions/draw.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "server/ops/mat.h"

namespace gridfill {
namespace {

// Runs of pixels, in the image's coordinates, clipped to a plane.
class Canvas {
 public:
  Canvas(Point corner, const ImageView& plane, ShouldStop should_stop)
      : area_{corner.x, corner.y, plane.width, plane.height},
        plane_(plane),
        should_stop_(should_stop) {
    std::memset(plane.data, 0, int64_t{plane.height} * plane.pitch_bytes);
  }

  const Rect& area() const { return area_; }
  bool empty() const { return empty_; }
  bool abandoned() const { return should_stop_(); }
  int Column(double x) const {
    return static_cast<int>(std::clamp<double>(x, area_.x, area_.right()));
  }
  int Row(double y) const {
    return static_cast<int>(std::clamp<double>(y, area_.y, area_.bottom()));
  }

  // From the pixel `left` up to `right`.
  void Fill(int y, double left, double right) {
    const int first = Column(left);
    if (Column(right) <= first) return;
    std::memset(plane_.Row(y - area_.y) + (first - area_.x), 255, Column(right) - first);
    empty_ = false;
  }

 private:
  const Rect area_;
  const ImageView plane_;
  const ShouldStop should_stop_;
  bool empty_ = true;
};

// The first pixel whose centre is at or past a position.
double FirstCentre(double at) { return std::ceil(at - 0.5); }

// With `touched`, takes each pixel that the ellipse reaches into, and not only those whose centre
// it holds.
void DrawEllipse(const Shape& shape, bool touched, Canvas& canvas) {
  const RealPoint radius = {(shape.bottom_right.x - shape.top_left.x) / 2,
                            (shape.bottom_right.y - shape.top_left.y) / 2};
  const RealPoint centre = {shape.top_left.x + radius.x, shape.top_left.y + radius.y};
  for (int y = canvas.area().y; y < canvas.area().bottom(); ++y) {
    const double down =
        ((touched ? std::clamp<double>(centre.y, y, y + 1) : y + 0.5) - centre.y) / radius.y;
    if (std::abs(down) >= 1) continue;
    const double half = radius.x * std::sqrt(1 - down * down);
    touched ? canvas.Fill(y, std::floor(centre.x - half), std::ceil(centre.x + half))
            : canvas.Fill(y, FirstCentre(centre.x - half), std::floor(centre.x + half + 0.5));
  }
}

struct Edge {
  double XAt(double y) const {
    return top.x + (y - top.y) * (bottom.x - top.x) / (bottom.y - top.y);
  }

  RealPoint top;
  RealPoint bottom;
  int winding;
};

// From the top.
std::vector<Edge> EdgesOf(const Shape& polygon) {
  std::vector<Edge> edges;
  RealPoint from = polygon.points.back();
  for (const RealPoint& to : polygon.points) {
    edges.push_back(from.y < to.y ? Edge{from, to, 1} : Edge{to, from, -1});
    from = to;
  }
  std::ranges::sort(edges, {}, [](const Edge& edge) { return edge.top.y; });
  return edges;
}

void FillPolygon(const std::vector<Edge>& edges, Canvas& canvas) {
  const Rect area = canvas.area();
  std::vector<Edge> crossing;
  std::vector<int> changes(area.width + 1);  // of the winding number, before each pixel of a row
  auto next = edges.begin();
  for (int y = area.y; y < area.bottom() && !canvas.abandoned(); ++y) {
    const double centre = y + 0.5;
    while (next != edges.end() && next->top.y <= centre) crossing.push_back(*next++);
    std::erase_if(crossing, [&](const Edge& edge) { return edge.bottom.y <= centre; });
    for (const Edge& edge : crossing)
      changes[canvas.Column(FirstCentre(edge.XAt(centre))) - area.x] += edge.winding;
    for (int x = 0, winding = 0, start = 0; x <= area.width; ++x) {
      if (changes[x] == 0) continue;
      if (winding != 0) canvas.Fill(y, area.x + start, area.x + x);
      winding += std::exchange(changes[x], 0);
      start = x;
    }
  }
}

// Takes each pixel that an edge passes through.
void TraceEdges(const std::vector<Edge>& edges, Canvas& canvas) {
  for (const Edge& edge : edges) {
    if (canvas.abandoned()) return;
    const bool level = edge.top.y == edge.bottom.y;
    const int end = canvas.Row(std::max(std::ceil(edge.bottom.y), std::floor(edge.top.y) + 1));
    for (int y = canvas.Row(std::floor(edge.top.y)); y < end; ++y) {
      const double a = level ? edge.top.x : edge.XAt(std::max<double>(y, edge.top.y));
      const double b = level ? edge.bottom.x : edge.XAt(std::min<double>(y + 1, edge.bottom.y));
      const double left = std::floor(std::min(a, b));
      canvas.Fill(y, left, std::max(std::ceil(std::max(a, b)), left + 1));
    }
  }
}

// Takes each pixel whose centre is within `radius` of an edge.
void Outset(const Shape& polygon, double radius, Canvas& canvas) {
  struct Run {
    double left = HUGE_VAL;
    double right = -HUGE_VAL;
  };
  // What is known to be filled in each row. Neighbouring edges reach much the same pixels.
  std::vector<Run> filled(canvas.area().height);
  RealPoint a = polygon.points.back();
  for (const RealPoint& b : polygon.points) {
    if (canvas.abandoned()) return;
    const double length = std::hypot(b.x - a.x, b.y - a.y);
    const int end = canvas.Row(std::max(a.y, b.y) + radius + 1);
    for (int y = canvas.Row(std::min(a.y, b.y) - radius); y < end; ++y) {
      // The edge's reach is convex: a disc at each end, and a straight side on either hand.
      Run run;
      const auto reach = [&](double x) { run = {std::min(run.left, x), std::max(run.right, x)}; };
      for (const double hand : {-1, 1}) {
        for (const RealPoint& tip : {a, b}) {
          const double down = y + 0.5 - tip.y;
          if (std::abs(down) <= radius)
            reach(tip.x + hand * std::sqrt(radius * radius - down * down));
        }
        if (a.y == b.y) continue;
        const double out = hand * radius / length;
        const double along = (y + 0.5 - a.y - out * (b.x - a.x)) / (b.y - a.y);
        if (along >= 0 && along <= 1) reach(a.x + along * (b.x - a.x) - out * (b.y - a.y));
      }
      if (run.left > run.right) continue;
      run = {FirstCentre(run.left), std::floor(run.right + 0.5)};
      Run& known = filled[y - canvas.area().y];
      if (run.left > known.right || run.right < known.left) known = {run.left, run.left};
      canvas.Fill(y, run.left, known.left);
      canvas.Fill(y, known.right, run.right);
      known = {std::min(known.left, run.left), std::max(known.right, run.right)};
    }
    a = b;
  }
}

void Feather(double feather_pixels, const ImageView& plane) {
  cv::Mat weights = AsMat(plane, plane.whole());
  cv::Mat distances;
  cv::distanceTransform(~weights, distances, cv::DIST_L2, cv::DIST_MASK_PRECISE);
  // A distance runs between centres, so it is half a pixel more than that from the shape's edge.
  // The conversion saturates, which leaves the inside at 255 and the far outside at 0.
  distances.convertTo(weights, CV_8U, -255 / feather_pixels, 255 * (1 + 0.5 / feather_pixels));
}

}  // namespace

bool DrawShape(const Shape& shape, double feather_pixels, Point corner, const ImageView& plane,
               ShouldStop should_stop) {
  Canvas canvas(corner, plane, should_stop);
  if (shape.kind == Shape::kRectangle) {
    for (int y = canvas.Row(shape.top_left.y); y < canvas.Row(shape.bottom_right.y); ++y) {
      canvas.Fill(y, shape.top_left.x, shape.bottom_right.x);
    }
  } else if (shape.kind == Shape::kEllipse) {
    DrawEllipse(shape, /*touched=*/false, canvas);
    if (canvas.empty()) DrawEllipse(shape, /*touched=*/true, canvas);
  } else {
    const std::vector<Edge> edges = EdgesOf(shape);
    FillPolygon(edges, canvas);
    if (canvas.empty()) TraceEdges(edges, canvas);
    if (shape.outset > 0) Outset(shape, shape.outset, canvas);
  }
  // Within half a pixel, a feather reaches no pixel's centre.
  if (!canvas.empty() && feather_pixels > 0.5) Feather(feather_pixels, plane);
  return !canvas.empty();
}

Needs DrawingNeeds(const Shape& shape, double feather_pixels, Rect area) {
  constexpr int kCrossingNs = 10;
  double crossings = area.height;
  for (size_t i = 0; i < shape.points.size(); ++i) {
    const double rows = std::abs(shape.points[i].y - shape.points[(i + 1) % shape.points.size()].y);
    crossings += std::min<double>(rows, area.height) + 1;
    if (shape.outset > 0) crossings += 3 * std::min<double>(rows + 2 * shape.outset, area.height);
  }
  const bool feathered = feather_pixels > 0;
  return {.host_bytes = (feathered ? 5 * area.area() : 0) + 16 * int64_t{area.height} +
                        static_cast<int64_t>(2 * sizeof(Edge) * shape.points.size()),
          .cost_ns =
              static_cast<int64_t>(kCrossingNs * crossings) + area.area() * (feathered ? 15 : 1)};
}

}  // namespace gridfill
