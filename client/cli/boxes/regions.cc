#include "client/cli/boxes/regions.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "absl/strings/strip.h"
#include "server/base/status.h"

namespace gridfill::boxes {

v1::Regions ToRegions(const ImageBoxes& boxes, v1::Shape shape) {
  v1::Regions regions;
  for (const auto& [start, end, place] : boxes.boxes) {
    if (boxes.in_fractions) {
      v1::RelativeRect& rect = *regions.add_relative_rects();
      rect.set_x(start.x);
      rect.set_y(start.y);
      rect.set_width(end.x - start.x);
      rect.set_height(end.y - start.y);
      rect.set_shape(shape);
    } else {
      v1::Rect& rect = *regions.add_rects();
      rect.set_x(static_cast<int>(std::floor(start.x)));
      rect.set_y(static_cast<int>(std::floor(start.y)));
      rect.set_width(static_cast<uint32_t>(std::max(std::ceil(end.x) - rect.x(), 1.0)));
      rect.set_height(static_cast<uint32_t>(std::max(std::ceil(end.y) - rect.y(), 1.0)));
      rect.set_shape(shape);
    }
  }
  for (const Polygon& own : boxes.polygons) {
    v1::Polygon& polygon = *regions.add_polygons();
    polygon.set_relative(boxes.in_fractions);
    for (const auto& [x, y] : own.points) {
      v1::Point& point = *polygon.add_points();
      point.set_x(x);
      point.set_y(y);
    }
  }
  return regions;
}

absl::Status WithPlace(const ImageBoxes& boxes, const absl::Status& error) {
  absl::Status named = error;
  const auto search = [&](std::string_view list, const auto& shapes) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      std::string_view rest = error.message();
      if (!absl::ConsumePrefix(&rest, absl::StrCat("steps[0].regions.", list, "[", i, "]")))
        continue;
      named = absl::Status(error.code(), absl::StrCat(shapes[i].place, rest));
      error.ForEachPayload([&](auto name, const auto& value) { named.SetPayload(name, value); });
    }
  };
  search(boxes.in_fractions ? "relative_rects" : "rects", boxes.boxes);
  search("polygons", boxes.polygons);
  return named;
}

absl::Status CheckListed(const ImageBoxes& boxes) {
  if (!boxes.is_unlisted) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the COCO file's \"images\" do not list it, so it may never have been searched. If it has "
      "nothing to hide, add it there");
}

absl::Status CheckSize(const ImageBoxes& boxes, ImageSize size) {
  const ImageSize stated = boxes.stated_size.value_or(size);
  if (stated == size) return absl::OkStatus();
  const bool turned = stated == ImageSize{size.height, size.width};
  return Invalid("the boxes are for an image of ", stated.width, "x", stated.height,
                 ", but this one is ", size.width, "x", size.height,
                 turned ? ": check whether they are in stored or in upright coordinates" : "");
}

ImageSize SizeAsSeen(const v1::Source& source, v1::Coordinates coordinates) {
  const int width = static_cast<int>(source.width());
  const int height = static_cast<int>(source.height());
  // EXIF orientations from 5 up swap the sides.
  const bool swap = coordinates == v1::COORDINATES_STORED && source.orientation() >= 5;
  return swap ? ImageSize{height, width} : ImageSize{width, height};
}

}  // namespace gridfill::boxes
