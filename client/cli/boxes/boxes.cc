#include "client/cli/boxes/boxes.h"

#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/match.h"
#include "client/cli/boxes/select.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<BoxFile> ReadAnyFormat(const fs::path& path, const fs::path& coco_images) {
  const std::string extension = Folded(path.extension().string());
  std::error_code ignored;  // reading the path reports it
  if (fs::is_directory(path, ignored) || extension == ".txt") return ReadYolo(path);
  if (extension == ".json") return ReadCoco(path, coco_images);
  return ReadCsv(path);
}

}  // namespace

absl::StatusOr<std::vector<ImageBoxes>> ReadBoxes(const fs::path& path,
                                                  std::span<const fs::path> images,
                                                  const Options& options) {
  ASSIGN_OR_RETURN(BoxFile file, ReadAnyFormat(path, options.coco_images));
  RETURN_IF_ERROR(Select(options, file));
  return Match(file, images);
}

absl::StatusOr<v1::Regions> ToRegions(const ImageBoxes& boxes, std::optional<ImageSize> size) {
  if (size) RETURN_IF_ERROR(CheckSize(boxes, *size));
  if (boxes.in_fractions && !size) return Invalid("boxes in 0..1 need the image's size");
  const auto in_pixels = [&](Point p) {
    if (!boxes.in_fractions) return p;
    // Without the rounding, 0.07 * 100 would reach into an eighth pixel.
    return Point{std::round(p.x * size->width * 1e6) / 1e6,
                 std::round(p.y * size->height * 1e6) / 1e6};
  };

  v1::Regions regions;
  for (const Box& box : boxes.boxes) {
    const Point start = in_pixels(box.top_left);
    const Point end = in_pixels(box.bottom_right);
    v1::Rect& rect = *regions.add_rects();
    rect.set_x(static_cast<int>(std::floor(start.x)));
    rect.set_y(static_cast<int>(std::floor(start.y)));
    rect.set_width(std::max(static_cast<int>(std::ceil(end.x)) - rect.x(), 1));
    rect.set_height(std::max(static_cast<int>(std::ceil(end.y)) - rect.y(), 1));
  }
  for (const std::vector<Point>& points : boxes.polygons) {
    v1::Polygon& polygon = *regions.add_polygons();
    for (const Point& point : points) {
      const Point at = in_pixels(point);
      v1::Point& added = *polygon.add_points();
      added.set_x(at.x);
      added.set_y(at.y);
    }
  }
  return regions;
}

absl::Status CheckSize(const ImageBoxes& boxes, ImageSize size) {
  const ImageSize stated = boxes.stated_size.value_or(size);
  if (stated == size) return absl::OkStatus();
  const bool turned = stated == ImageSize{size.height, size.width};
  return Invalid("the boxes are for an image of ", stated.width, "x", stated.height,
                 ", but this one is ", size.width, "x", size.height,
                 turned ? ": check whether they are in stored or in upright coordinates" : "");
}

}  // namespace gridfill::boxes
