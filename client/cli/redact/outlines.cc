#include "client/cli/redact/outlines.h"

#include <algorithm>
#include <utility>

#include "client/cli/boxes/regions.h"

namespace gridfill {
namespace {

using boxes::Point;

// Shapes in fractions of a picture. Its size is not rounded, as an outline may be a pixel off.
class Picture {
 public:
  Picture(const boxes::ImageBoxes& own, boxes::ImageSize size)
      : width_(size.width), height_(size.height) {
    for (const auto& [start, end, place] : own.boxes) {
      outlines_.push_back({start, {end.x, start.y}, end, {start.x, end.y}});
    }
    for (const boxes::Polygon& polygon : own.polygons) outlines_.push_back(polygon.points);
    if (!own.in_fractions) Map([&](Point p) { return Point{p.x / width_, p.y / height_}; });
  }

  void MakeUpright(uint32_t orientation) {
    constexpr int kDegrees[] = {0, 0, 0, 180, 180, 270, 90, 90, 270};
    const bool mirror =
        orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
    if (orientation < std::size(kDegrees)) Turn(mirror, kDegrees[orientation]);
  }

  void Apply(const v1::Step& step) {
    if (step.has_turn()) Turn(step.turn().mirror(), step.turn().degrees());
    if (step.has_resize()) Resize(step.resize());
    if (!step.has_crop()) return;
    const v1::Crop& crop = step.crop();
    Crop(crop.centered() ? (width_ - crop.width()) / 2 : crop.x(),
         crop.centered() ? (height_ - crop.height()) / 2 : crop.y(), crop.width(), crop.height());
  }

  std::vector<Outline> outlines() && { return std::move(outlines_); }

 private:
  void Map(const auto& move) {
    for (Outline& outline : outlines_) std::ranges::transform(outline, outline.begin(), move);
  }

  void Turn(bool mirror, int degrees) {
    if (mirror) Map([](Point p) { return Point{1 - p.x, p.y}; });
    for (int turned = 0; turned < degrees; turned += 90) {
      Map([](Point p) { return Point{1 - p.y, p.x}; });
      std::swap(width_, height_);
    }
  }

  void Crop(double x, double y, double width, double height) {
    Map([&](Point p) { return Point{(p.x * width_ - x) / width, (p.y * height_ - y) / height}; });
    width_ = width;
    height_ = height;
  }

  void Resize(const v1::Resize& resize) {
    const double most_width = resize.max_width(), most_height = resize.max_height();
    const bool both = most_width > 0 && most_height > 0;
    const bool cover = both && resize.fit() == v1::FIT_COVER;
    if (both && resize.fit() == v1::FIT_EXACT) {
      width_ = most_width;
      height_ = most_height;
      return;
    }
    const double across = most_width / width_, down = most_height / height_;
    const bool outside = resize.fit() == v1::FIT_OUTSIDE;
    const double wanted =
        both && !cover && !outside ? std::min(across, down) : std::max(across, down);
    const double scale = resize.enlarge() || outside ? wanted : std::min(wanted, 1.0);
    width_ *= scale;
    height_ *= scale;
    const Point focus =
        resize.has_focus() ? Point{resize.focus().x(), resize.focus().y()} : Point{0.5, 0.5};
    if (cover) {
      const double width = most_width * scale / wanted, height = most_height * scale / wanted;
      const auto start = [](double side, double kept, double at) {
        return std::max(std::min(side * at - kept / 2, side - kept), 0.0);
      };
      Crop(start(width_, width, focus.x), start(height_, height, focus.y), width, height);
    } else if (both && resize.fit() == v1::FIT_CONTAIN) {
      Crop((width_ - most_width) * focus.x, (height_ - most_height) * focus.y, most_width,
           most_height);
    }
  }

  std::vector<Outline> outlines_;
  double width_;
  double height_;
};

}  // namespace

std::vector<Outline> OutlinesIn(const v1::ProcessRequest& request, const v1::Source& source,
                                const boxes::ImageBoxes& own) {
  const v1::Coordinates coordinates = request.steps(0).coordinates();
  Picture picture(own, boxes::SizeAsSeen(source, coordinates));
  if (coordinates == v1::COORDINATES_STORED) picture.MakeUpright(source.orientation());
  for (const v1::Step& step : request.steps()) picture.Apply(step);
  for (const v1::Step& step : request.outputs(0).steps()) picture.Apply(step);
  return std::move(picture).outlines();
}

}  // namespace gridfill
