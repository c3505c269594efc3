// Reads a step's regions, and places them in the step's input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "kernels/turn/orientation.h"
#include "server/ops/context.h"
#include "server/ops/resize/fit.h"

namespace gridfill {

inline constexpr int kMaxRegions = 10'000;
inline constexpr int kMaxPolygonPoints = 100'000;

// How to get from the picture that regions or a mask refer to, to the step's input.
struct Placement {
  Extent given;  // the size of that picture
  // Set for STORED coordinates.
  std::optional<Orientation> to_upright;
  // Set if that picture is the source, and has been resized since.
  std::optional<Fitted> resize;
};

struct RealPoint {
  double x;
  double y;
};

// A region after `grow`, in pixels of the step's input. It is not clipped.
struct Shape {
  enum Kind { kRectangle, kEllipse, kPolygon };

  RegionBox Box() const;
  // The pixels within `margin` of the bounding box, clipped to an image. There may be none.
  Rect Reach(double margin, Extent image) const;
  // Such as "regions.rects[3]".
  std::string Name() const;

  Kind kind;
  const char* list;  // the request's, such as "rects"
  int index;
  RealPoint top_left;
  RealPoint bottom_right;
  std::vector<RealPoint> points;  // of a polygon
  double outset = 0;  // how far a polygon reaches beyond its outline; the bounding box includes it
};

int CountShapes(const v1::Regions& regions);

// Refuses a region whose bounding box lies wholly outside the given image.
absl::StatusOr<std::vector<Shape>> ReadShapes(const v1::Regions& regions,
                                              const Placement& placement);

// The refusal for such a region.
absl::Status WhollyOutside(const Shape& shape, const Placement& placement);

}  // namespace gridfill
