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

absl::Status CheckFraction(double value, double most, std::string_view field) {
  if (value >= 0 && value <= most) return absl::OkStatus();
  return Invalid(field, " is ", value, ", but must be from 0 to the limit of ", most);
}

absl::StatusOr<Shape> ReadRect(const v1::Rect& rect, int index) {
  const RealPoint corner = {static_cast<double>(rect.x()), static_cast<double>(rect.y())};
  Shape shape = {rect.shape() == v1::SHAPE_ELLIPSE ? Shape::kEllipse : Shape::kRectangle,
                 index,
                 corner,
                 {corner.x + rect.width(), corner.y + rect.height()}};
  if (!v1::Shape_IsValid(rect.shape())) return CheckEnum(rect.shape(), shape.Name() + ".shape");
  if (rect.width() == 0 || rect.height() == 0) return Invalid(shape.Name(), " has no area");
  return shape;
}

absl::StatusOr<Shape> ReadPolygon(const v1::Polygon& polygon, int index) {
  Shape shape = {
      Shape::kPolygon, index, {kMaxCoordinate, kMaxCoordinate}, {-kMaxCoordinate, -kMaxCoordinate}};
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

void Place(double grow, const Placement& placement, Shape& shape) {
  if (grow > 0) {
    const RealPoint centre = {(shape.top_left.x + shape.bottom_right.x) / 2,
                              (shape.top_left.y + shape.bottom_right.y) / 2};
    Transform(shape, [&](RealPoint p) {
      return RealPoint{p.x + (p.x - centre.x) * grow, p.y + (p.y - centre.y) * grow};
    });
  }
  if (const std::optional<Orientation>& turn = placement.to_upright) {
    Transform(shape, [&](RealPoint p) {
      if (turn->flips_x()) p.x = placement.given.width - p.x;
      if (turn->flips_y()) p.y = placement.given.height - p.y;
      return turn->swaps_axes() ? RealPoint{p.y, p.x} : p;
    });
  }
  if (const std::optional<Fitted>& resize = placement.resize) {
    const auto scale = [](double at, const FittedAxis& axis) {
      return at * static_cast<double>(axis.to) / axis.from - static_cast<double>(axis.skipped);
    };
    Transform(shape,
              [&](RealPoint p) { return RealPoint{scale(p.x, resize->x), scale(p.y, resize->y)}; });
  }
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

std::string Shape::Name() const {
  return absl::StrCat("regions.", kind == kPolygon ? "polygons[" : "rects[", index, "]");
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
  const int count = regions.rects_size() + regions.polygons_size();
  if (count > kMaxRegions)
    return Invalid("regions has ", count, " rectangles and polygons, past the limit of ",
                   kMaxRegions);
  int points = 0;
  for (const v1::Polygon& polygon : regions.polygons()) points += polygon.points_size();
  if (points > kMaxPolygonPoints)
    return Invalid("regions.polygons have ", points, " points, past the limit of ",
                   kMaxPolygonPoints);

  std::vector<Shape> shapes;
  for (int i = 0; i < count; ++i) {
    const int polygon = i - regions.rects_size();
    ASSIGN_OR_RETURN(Shape shape, polygon < 0 ? ReadRect(regions.rects(i), i)
                                              : ReadPolygon(regions.polygons(polygon), polygon));
    if (shape.Reach(0, placement.given).area() == 0) return WhollyOutside(shape, placement);
    Place(regions.grow(), placement, shape);
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace gridfill
