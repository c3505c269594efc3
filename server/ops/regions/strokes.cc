#include "server/ops/regions/strokes.h"

#include <algorithm>
#include <utility>

#include "server/ops/regions/draw.h"
#include "server/ops/regions/hull.h"

namespace gridfill {
namespace {

constexpr int kGranulePixels = 32;
// What the host keeps of a stroke, its work items included, and what its launch may cost.
constexpr Needs kStrokeNeeds = {.host_bytes = 2048, .cost_ns = 500};

}  // namespace

std::vector<Rect> Strokes::AddLayer(std::vector<Shape> shapes) {
  std::vector<Rect> areas, solid;
  for (Shape& shape : shapes) {
    const double feather_pixels = feather_ * shape.Box().side;
    const Rect area = areas.emplace_back(shape.Reach(feather_pixels, size_));
    if (shape.kind == Shape::kRectangle && feather_ == 0) {
      solid.push_back(area);
      continue;
    }
    const Needs drawing = DrawingNeeds(shape, feather_pixels, area);
    Add(area, drawing,
        [this, shape = std::move(shape), feather_pixels](Point corner, const ImageView& plane) {
          // A resize that crops may have cut away all of a region that was in the image.
          const bool drawn = DrawShape(shape, feather_pixels, corner, plane, should_stop_);
          if (should_stop_()) return absl::CancelledError("the call was cancelled");
          return drawn || placement_.resize ? absl::OkStatus() : WhollyOutside(shape, placement_);
        });
  }
  if (!solid.empty()) AddSolid(std::move(solid));
  ++layers_;
  return areas;
}

void Strokes::Add(Rect area, const Needs& drawing, Draw draw) {
  needs_ += kStrokeNeeds;
  needs_.cost_ns += painter_.CostNs(area) + drawing.cost_ns;
  drawing_bytes_ = std::max(drawing_bytes_, drawing.host_bytes);
  strokes_.push_back({layers_, area, std::move(draw), drawing.cost_ns, table_bytes_});
  if (strokes_.back().draw) table_bytes_ += area.area();
}

// Rectangles that overlap heavily become one stroke, so that no pixel is painted many times.
void Strokes::AddSolid(std::vector<Rect> rects) {
  const Rect bounds = Bounds(rects);
  if (Area(rects) <= 2 * bounds.area()) {
    for (const Rect& rect : rects) Add(rect);
    return;
  }
  Add(bounds, {.cost_ns = bounds.area()},
      [rects = std::move(rects)](Point corner, const ImageView& plane) {
        DrawUnion(rects, corner, plane);
        return absl::OkStatus();
      });
}

Needs Strokes::needs() const {
  return Needs(needs_) += {.host_bytes = table_bytes_ + drawing_bytes_};
}

Bands Strokes::Preparation() {
  Bands bands;
  if (table_bytes_ > 0) AddBand(bands, 0, [this] { table_ = HostBuffer(table_bytes_); });
  for (Stroke& stroke : strokes_) {
    if (!stroke.draw) continue;
    bands.push_back({stroke.drawing_ns, [this, &stroke] {
                       return stroke.draw({stroke.area.x, stroke.area.y},
                                          Weights(stroke, table_.data()));
                     }});
  }
  return bands;
}

void Strokes::ForEachPaintedRect(absl::FunctionRef<void(Rect)> visit) const {
  for (const Stroke& stroke : strokes_) {
    if (!stroke.draw) visit(stroke.area);
    const ImageView plane = Weights(stroke, table_.data());
    for (int y = 0; y < plane.height; ++y) {
      ForEachPaintedRun({plane.Row(y), plane.Row(y) + plane.width},
                        {stroke.area.x, stroke.area.y + y}, visit);
    }
  }
}

Bands Strokes::CpuWork(const OpImages& images, std::span<const uint8_t* const> patches) const {
  Bands bands;
  for (const Stroke& stroke : strokes_)
    painter_.AddCpuWork(Params(stroke, images, patches[stroke.layer]), stroke.area, bands);
  return bands;
}

Rounds Strokes::GpuWork(const OpImages& images, std::span<const uint8_t* const> patches) const {
  const std::vector<int> turns = PaintingTurns();
  Rounds rounds(1 + std::ranges::max(turns));
  for (size_t i = 0; const Stroke& stroke : strokes_)
    painter_.AddGpuWork(Params(stroke, images, patches[stroke.layer]), stroke.area,
                        rounds[turns[i++]]);
  return rounds;
}

ImageView Strokes::Weights(const Stroke& stroke, const uint8_t* table) {
  if (!stroke.draw) return {};
  const Rect area = stroke.area;
  return {const_cast<uint8_t*>(table) + stroke.table_offset_bytes,
          area.width,
          area.height,
          area.width,
          1,
          1};
}

PaintParams Strokes::Params(const Stroke& stroke, const OpImages& images, const uint8_t* patch) {
  return {.output = images.output,
          .original = images.output.data,
          .filtered = patch,
          .weights = Weights(stroke, images.table),
          .weights_corner = {stroke.area.x, stroke.area.y}};
}

// For each stroke, the earliest launch that comes after all earlier strokes that it may overlap.
std::vector<int> Strokes::PaintingTurns() const {
  std::vector<int> turns(strokes_.size());
  if (layers_ == 1 && feather_ == 0) return turns;  // all would paint the same values
  const int across = CeilDiv(size_.width, kGranulePixels);
  std::vector<int> free_from(int64_t{across} * CeilDiv(size_.height, kGranulePixels));
  for (size_t i = 0; i < strokes_.size(); ++i) {
    const Rect granules = Coarsened(strokes_[i].area, {kGranulePixels, kGranulePixels});
    const auto row = [&](int y) {
      return std::span(free_from).subspan(y * across + granules.x, granules.width);
    };
    for (int y = granules.y; y < granules.bottom(); ++y)
      turns[i] = std::max(turns[i], std::ranges::max(row(y)));
    for (int y = granules.y; y < granules.bottom(); ++y) std::ranges::fill(row(y), turns[i] + 1);
  }
  return turns;
}

void ForEachPaintedRun(std::span<const uint8_t> weights, Point start,
                       absl::FunctionRef<void(Rect)> visit) {
  for (auto end = weights.begin(); end != weights.end();) {
    const auto begin = std::find_if(end, weights.end(), std::identity());
    end = std::find(begin, weights.end(), 0);
    if (begin != end)
      visit({start.x + static_cast<int>(begin - weights.begin()), start.y,
             static_cast<int>(end - begin), 1});
  }
}

}  // namespace gridfill
