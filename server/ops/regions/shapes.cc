#include "server/ops/regions/shapes.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gridfill {
namespace {

constexpr double kMaxGrow = 4;
constexpr double kMaxCoordinate = 1e10;  // far outside any image, and exact in whole numbers
// 10 * 0.2 / 2 must not round outward to 2.
constexpr double kRoundingSlack = 1e-9;

// Detectors' boxes stick out of the picture a little. Numbers far outside are pixels or
// percentages.
absl::Status CheckRelative(const Shape& shape) {
  const auto plausible = [](RealPoint p) { return p.x >= -1 && p.x <= 2 && p.y >= -1 && p.y <= 2; };
  if (plausible(shape.top_left) && plausible(shape.bottom_right)) return absl::OkStatus();
  return Invalid(shape.Name(), " is relative, so its numbers must be fractions from 0 to 1");
}

// `Message` is a Rect or a RelativeRect.
template <typename Message>
absl::StatusOr<Shape> ReadRect(const Message& rect, const char* list, int index) {
  const RealPoint corner = {static_cast<double>(rect.x()), static_cast<double>(rect.y())};
  Shape shape = {rect.shape() == v1::SHAPE_ELLIPSE ? Shape::kEllipse : Shape::kRectangle,
                 list,
                 index,
                 corner,
                 {corner.x + rect.width(), corner.y + rect.height()}};
  if (!v1::Shape_IsValid(rect.shape())) return CheckEnum(rect.shape(), shape.Name() + ".shape");
  if (rect.width() <= 0 || rect.height() <= 0) return Invalid(shape.Name(), " has no area");
  return shape;
}

absl::StatusOr<Shape> ReadPolygon(const v1::Polygon& polygon, int index, Extent picture) {
  Shape shape = {Shape::kPolygon,
                 "polygons",
                 index,
                 {kMaxCoordinate, kMaxCoordinate},
                 {-kMaxCoordinate, -kMaxCoordinate}};
  if (polygon.points_size() < 3) {
    return Invalid(shape.Name(), " has ", polygon.points_size(),
                   " points, but a polygon needs at least 3");
  }
  for (const v1::Point& point : polygon.points()) {
    if (!(std::abs(point.x()) <= kMaxCoordinate && std::abs(point.y()) <= kMaxCoordinate)) {
      return Invalid(shape.Name(), ".points[", shape.points.size(),
                     "] is not a number within the limit of ", kMaxCoordinate);
    }
    shape.points.push_back({point.x(), point.y()});
    shape.top_left = {std::min(shape.top_left.x, point.x()), std::min(shape.top_left.y, point.y())};
    shape.bottom_right = {std::max(shape.bottom_right.x, point.x()),
                          std::max(shape.bottom_right.y, point.y())};
  }
  if (!polygon.relative() && picture != Extent{1, 1} &&
      std::min(shape.top_left.x, shape.top_left.y) >= 0 &&
      std::max(shape.bottom_right.x, shape.bottom_right.y) <= 1) {
    return Invalid(shape.Name(),
                   " lies within the first pixel: if its points are fractions, set relative");
  }
  return shape;
}

// `map` keeps lines along the axes. A rectangle is then rounded outward.
template <typename Map>
void Transform(Shape& shape, Map map) {
  for (RealPoint& point : shape.points) point = map(point);
  const RealPoint a = map(shape.top_left);
  const RealPoint b = map(shape.bottom_right);
  shape.top_left = {std::min(a.x, b.x), std::min(a.y, b.y)};
  shape.bottom_right = {std::max(a.x, b.x), std::max(a.y, b.y)};
  if (shape.kind != Shape::kRectangle) return;
  const RegionBox box = shape.Box();
  shape.top_left = {static_cast<double>(box.left), static_cast<double>(box.top)};
  shape.bottom_right = {static_cast<double>(box.right), static_cast<double>(box.bottom)};
}

// From a picture of size `from` to one of size `to`.
void Scale(Extent from, RealPoint to, Shape& shape, RealPoint skipped = {}) {
  Transform(shape, [&](RealPoint p) {
    return RealPoint{p.x * to.x / from.width - skipped.x, p.y * to.y / from.height - skipped.y};
  });
  shape.outset *= std::max(to.x / from.width, to.y / from.height);
}

template <typename Number>
RealPoint Real(Number x, Number y) {
  return {static_cast<double>(x), static_cast<double>(y)};
}

void Grow(double grow, Shape& shape) {
  if (shape.kind == Shape::kPolygon) {
    shape.outset = shape.Box().side * grow / 2;
    return;
  }
  const RealPoint centre = {(shape.top_left.x + shape.bottom_right.x) / 2,
                            (shape.top_left.y + shape.bottom_right.y) / 2};
  Transform(shape, [&](RealPoint p) {
    return RealPoint{p.x + (p.x - centre.x) * grow, p.y + (p.y - centre.y) * grow};
  });
}

void Place(const Placement& placement, Shape& shape) {
  if (const std::optional<Orientation>& turn = placement.to_upright) {
    Transform(shape, [&](RealPoint p) {
      if (turn->flips_x()) p.x = placement.given.width - p.x;
      if (turn->flips_y()) p.y = placement.given.height - p.y;
      return turn->swaps_axes() ? RealPoint{p.y, p.x} : p;
    });
  }
  if (const std::optional<Fitted>& resize = placement.resize) {
    const auto& [x, y, canvas, corner] = *resize;
    Scale({x.from, y.from}, Real(x.to, y.to), shape,
          Real(x.skipped - corner.x, y.skipped - corner.y));
  }
  shape.top_left = {shape.top_left.x - shape.outset, shape.top_left.y - shape.outset};
  shape.bottom_right = {shape.bottom_right.x + shape.outset, shape.bottom_right.y + shape.outset};
}

// The size of the picture on which the shapes in pixels were measured.
absl::StatusOr<Extent> FoundOn(const v1::Size& found_on, Extent given) {
  if (found_on.width() == 0 && found_on.height() == 0) return given;
  RETURN_IF_ERROR(CheckRange(found_on.width(), 1, kMaxImageSide, "regions.found_on.width"));
  RETURN_IF_ERROR(CheckRange(found_on.height(), 1, kMaxImageSide, "regions.found_on.height"));
  const Extent size = {static_cast<int>(found_on.width()), static_cast<int>(found_on.height())};
  // One side of either picture may be off by a pixel.
  if (std::abs(int64_t{size.width} * given.height - int64_t{given.width} * size.height) <=
      std::max({size.width, size.height, given.width, given.height})) {
    return size;
  }
  return Invalid("regions.found_on is ", ShapeName(size), ", another shape than the image's ",
                 ShapeName(given), ": it may have been turned or cropped since");
}

}  // namespace

RegionBox Shape::Box() const {
  const auto down = [](double at) { return static_cast<int64_t>(std::floor(at + kRoundingSlack)); };
  const auto up = [](double at) { return static_cast<int64_t>(std::ceil(at - kRoundingSlack)); };
  // A polygon may be as thin as a line, and still touches pixels.
  const int64_t left = down(top_left.x);
  const int64_t top = down(top_left.y);
  return {left, top, std::max(up(bottom_right.x), left + 1), std::max(up(bottom_right.y), top + 1),
          std::max({bottom_right.x - top_left.x, bottom_right.y - top_left.y, kRoundingSlack})};
}

Rect Shape::Reach(double margin, Extent image) const {
  const RegionBox box = Box();
  const auto more = static_cast<int64_t>(std::ceil(margin));
  const auto clip = [](int64_t at, int length) {
    return static_cast<int>(std::clamp<int64_t>(at, 0, length));
  };
  const int x = clip(box.left - more, image.width);
  const int y = clip(box.top - more, image.height);
  return {x, y, clip(box.right + more, image.width) - x, clip(box.bottom + more, image.height) - y};
}

std::string Shape::Name() const { return absl::StrCat("regions.", list, "[", index, "]"); }

int CountShapes(const v1::Regions& regions) {
  return regions.rects_size() + regions.relative_rects_size() + regions.polygons_size();
}

absl::Status WhollyOutside(const Shape& shape, const Placement& placement) {
  return Invalid(shape.Name(), " lies wholly outside the ",
                 placement.to_upright ? "stored" : "upright", " image of ",
                 ShapeName(placement.given));
}

absl::StatusOr<std::vector<Shape>> ReadShapes(const v1::Regions& regions,
                                              const Placement& placement) {
  RETURN_IF_ERROR(CheckFraction(regions.grow(), kMaxGrow, "regions.grow"));
  RETURN_IF_ERROR(CheckFraction(regions.feather(), 1, "regions.feather"));
  const int count = CountShapes(regions);
  if (count > kMaxRegions)
    return Invalid("regions has ", count, " rectangles and polygons, past the limit of ",
                   kMaxRegions);
  int points = 0;
  for (const v1::Polygon& polygon : regions.polygons()) points += polygon.points_size();
  if (points > kMaxPolygonPoints)
    return Invalid("regions.polygons have ", points, " points, past the limit of ",
                   kMaxPolygonPoints);

  const Extent given = placement.given;
  ASSIGN_OR_RETURN(const Extent found_on, FoundOn(regions.found_on(), given));
  std::vector<Shape> shapes;
  const auto add = [&](absl::StatusOr<Shape> read, bool relative) -> absl::Status {
    ASSIGN_OR_RETURN(Shape shape, std::move(read));
    if (relative) RETURN_IF_ERROR(CheckRelative(shape));
    if (relative) Scale({1, 1}, Real(given.width, given.height), shape);
    const Extent measured_on = relative ? given : found_on;
    if (shape.Reach(0, measured_on).area() == 0)
      return WhollyOutside(shape, {measured_on, placement.to_upright});
    Grow(regions.grow(), shape);
    if (measured_on != given) Scale(measured_on, Real(given.width, given.height), shape);
    Place(placement, shape);
    shapes.push_back(std::move(shape));
    return absl::OkStatus();
  };
  for (int i = 0; const v1::Rect& rect : regions.rects())
    RETURN_IF_ERROR(add(ReadRect(rect, "rects", i++), false));
  for (int i = 0; const v1::RelativeRect& rect : regions.relative_rects())
    RETURN_IF_ERROR(add(ReadRect(rect, "relative_rects", i++), true));
  for (int i = 0; const v1::Polygon& polygon : regions.polygons())
    RETURN_IF_ERROR(add(ReadPolygon(polygon, i++, found_on), polygon.relative()));
  return shapes;
}

}  // namespace gridfill
