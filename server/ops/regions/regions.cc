// Filters regions in two phases, so that each is filtered from the step's input.
//
// First each layer (a filter, with the regions that share it) writes a patch of filtered pixels
// into scratch memory. Then each stroke (a region, with its weights) is painted from its layer's
// patch onto the image, in place and from the weakest to the strongest.
#include <algorithm>
#include <utility>

#include "server/ops/regions/draw.h"
#include "server/ops/regions/hull.h"
#include "server/ops/regions/painter.h"
#include "server/ops/regions/wrappers.h"

namespace gridfill {
namespace {

constexpr int kGranulePixels = 32;
constexpr size_t kFewParts = 8;
constexpr int64_t kScratchAlignmentBytes = 256;
// What the host keeps of a stroke, its work items included, and what its launch may cost.
constexpr Needs kStrokeNeeds = {.host_bytes = 2048, .cost_ns = 500};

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

class FilteredRegions : public RegionOp {
 public:
  FilteredRegions(const OpContext& context, double feather, const Placement& placement)
      : layout_(context.input), feather_(feather), placement_(placement), painter_(context) {}

  // Layers are added from the weakest. Each shape reaches into the image.
  void AddLayer(std::unique_ptr<ImageFilter> filter, std::vector<Shape> shapes) {
    std::vector<Rect> areas;
    std::vector<Rect> solid;
    for (Shape& shape : shapes) {
      const double feather_pixels = feather_ * shape.Box().side;
      const Rect area = areas.emplace_back(shape.Reach(feather_pixels, layout_.size()));
      if (shape.kind == Shape::kRectangle && feather_ == 0) {
        solid.push_back(area);
        continue;
      }
      const Needs drawing = DrawingNeeds(shape, feather_pixels, area);
      AddDrawnStroke(
          area, drawing,
          [this, shape = std::move(shape), feather_pixels](Point corner, const ImageView& plane) {
            // A resize that crops may have cut away all of a region that was in the image.
            const bool drawn = DrawShape(shape, feather_pixels, corner, plane);
            return drawn || placement_.resize ? absl::OkStatus() : WhollyOutside(shape, placement_);
          });
    }
    AddSolidStrokes(std::move(solid));
    // Each part costs the filter its halo as well, so the hull is made about that coarse.
    const int granule =
        RoundUp(std::min(filter->halo_pixels().width, 1024) / 2 + 1, kGranulePixels);
    Layer layer = {.filter = std::move(filter),
                   .parts = areas.size() == 1 ? std::vector{Aligned(areas[0])}
                                              : Hull(areas, layout_.size(), granule)};
    // Many parts with wide halos can cost more than the one rectangle that holds them all.
    const std::vector<Rect> whole = {Bounds(layer.parts)};
    if (layer.parts.size() > kFewParts &&
        layer.filter->NeedsFor(whole).cost_ns < layer.filter->NeedsFor(layer.parts).cost_ns) {
      layer.parts = whole;
    }
    layer.patch_offset_bytes = PlacePatch(Bounds(layer.parts));
    layer.scratch_offset_bytes = needs_.scratch_bytes;
    needs_ += layer.filter->NeedsFor(layer.parts);
    needs_.scratch_bytes = RoundUp(needs_.scratch_bytes, kScratchAlignmentBytes);
    layers_.push_back(std::move(layer));
  }

  ImageLayout output() const override { return layout_; }
  bool works_in_place() const override { return true; }
  int64_t table_bytes() const override { return table_bytes_; }
  absl::Cord table() const override { return HostBuffer(table_).ToCord(); }

  // The layers' own scratch memory comes first, and then the patches.
  Needs needs() const override {
    Needs needs = needs_;
    return needs += {.scratch_bytes = (shelf_.y + shelf_.height) * pitch_bytes(),
                     .host_bytes = table_bytes_ + drawing_bytes_};
  }

  Bands Preparation() override {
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

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    for (const Layer& layer : layers_)
      Append(layer.filter->CpuWork(ToPatch(layer, images), layer.parts), bands);
    for (const Stroke& stroke : strokes_)
      painter_.AddCpuWork(Params(stroke, images), stroke.area, bands);
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds;
    for (const Layer& layer : layers_)
      Merge(layer.filter->GpuWork(ToPatch(layer, images), layer.parts), rounds);
    const size_t first = rounds.size();
    const std::vector<int> turns = PaintingTurns();
    rounds.resize(first + 1 + std::ranges::max(turns));
    for (size_t i = 0; i < strokes_.size(); ++i) {
      painter_.AddGpuWork(Params(strokes_[i], images), strokes_[i].area, rounds[first + turns[i]]);
    }
    return rounds;
  }

  std::vector<Rect> PixelsRead() const override {
    std::vector<Rect> rects;
    for (const Layer& layer : layers_) {
      const Extent halo = layer.filter->halo_pixels();
      for (const Rect& part : layer.parts) rects.push_back(Widened(part, halo, layout_.size()));
    }
    return rects;
  }

  void ForEachPaintedRect(absl::FunctionRef<void(Rect)> visit) const override {
    for (const Stroke& stroke : strokes_) {
      if (!stroke.draw) visit(stroke.area);
      const ImageView plane = Weights(stroke, table_.data());
      for (int y = 0; y < plane.height; ++y) {
        ForEachPaintedRun({plane.Row(y), plane.Row(y) + plane.width},
                          {stroke.area.x, stroke.area.y + y}, visit);
      }
    }
  }

 private:
  struct Layer {
    std::unique_ptr<ImageFilter> filter;
    std::vector<Rect> parts;
    int64_t patch_offset_bytes;  // from the first patch to where this one's pixel (0, 0) would be
    int64_t scratch_offset_bytes;
  };
  using Draw = absl::AnyInvocable<absl::Status(Point corner, const ImageView& plane)>;
  struct Stroke {
    size_t layer;
    Rect area;
    // Empty for a stroke that covers all of its area. The others have a plane of weights in the
    // table.
    Draw draw;
    int64_t drawing_ns = 0;
    int64_t table_offset_bytes = 0;
  };

  int64_t pitch_bytes() const { return PitchBytes(layout_.row_bytes()); }

  Rect Aligned(Rect area) const {
    const int x = area.x / kPartAlignmentPixels * kPartAlignmentPixels;
    return {x, area.y, std::min(RoundUp(area.right(), kPartAlignmentPixels), layout_.width) - x,
            area.height};
  }

  void AddStroke(Stroke stroke) {
    needs_ += kStrokeNeeds;
    needs_.cost_ns += painter_.CostNs(stroke.area) + stroke.drawing_ns;
    strokes_.push_back(std::move(stroke));
  }

  void AddDrawnStroke(Rect area, const Needs& drawing, Draw draw) {
    AddStroke({layers_.size(), area, std::move(draw), drawing.cost_ns, table_bytes_});
    table_bytes_ += area.area();
    drawing_bytes_ = std::max(drawing_bytes_, drawing.host_bytes);
  }

  // Rectangles that overlap heavily become one stroke, so that no pixel is painted many times.
  void AddSolidStrokes(std::vector<Rect> rects) {
    if (rects.empty()) return;
    const Rect bounds = Bounds(rects);
    if (Area(rects) <= 2 * bounds.area()) {
      for (const Rect& rect : rects) AddStroke({layers_.size(), rect});
      return;
    }
    AddDrawnStroke(bounds, {.cost_ns = bounds.area()},
                   [rects = std::move(rects)](Point corner, const ImageView& plane) {
                     DrawUnion(rects, corner, plane);
                     return absl::OkStatus();
                   });
  }

  // Filters write with the pitch of their input. So patches stand side by side on shelves of that
  // width, and take memory for about their own area.
  int64_t PlacePatch(Rect bounds) {
    const int width_bytes =
        static_cast<int>(PitchBytes(int64_t{bounds.width} * layout_.pixel_bytes()));
    if (shelf_.x + width_bytes > pitch_bytes()) shelf_ = {0, shelf_.y + shelf_.height, 0};
    const int64_t offset_bytes =
        (shelf_.y - bounds.y) * pitch_bytes() + shelf_.x - bounds.x * layout_.pixel_bytes();
    shelf_.x += width_bytes;
    shelf_.height = std::max(shelf_.height, bounds.height);
    return offset_bytes;
  }

  OpImages ToPatch(const Layer& layer, const OpImages& images) const {
    return {
        .input = images.input,
        .output = layout_.ViewAt(images.scratch + needs_.scratch_bytes + layer.patch_offset_bytes),
        .scratch = images.scratch + layer.scratch_offset_bytes};
  }

  static ImageView Weights(const Stroke& stroke, const uint8_t* table) {
    if (!stroke.draw) return {};
    return {const_cast<uint8_t*>(table) + stroke.table_offset_bytes,
            stroke.area.width,
            stroke.area.height,
            stroke.area.width,
            1,
            1};
  }

  PaintParams Params(const Stroke& stroke, const OpImages& images) const {
    return {.output = images.output,
            .original = images.output.data,
            .filtered = ToPatch(layers_[stroke.layer], images).output.data,
            .weights = Weights(stroke, images.table),
            .weights_corner = {stroke.area.x, stroke.area.y}};
  }

  // For each stroke, the earliest launch that comes after all earlier strokes that it may overlap.
  std::vector<int> PaintingTurns() const {
    std::vector<int> turns(strokes_.size());
    if (layers_.size() == 1 && feather_ == 0) return turns;  // all would paint the same values
    const int across = CeilDiv(layout_.width, kGranulePixels);
    std::vector<int> free_from(int64_t{across} * CeilDiv(layout_.height, kGranulePixels));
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

  const ImageLayout layout_;
  const double feather_;
  const Placement placement_;
  const Painter painter_;
  std::vector<Layer> layers_;
  std::vector<Stroke> strokes_;
  Needs needs_;  // without the patches and the table
  struct {
    int x = 0;  // in bytes
    int64_t y = 0;
    int height = 0;
  } shelf_;
  int64_t table_bytes_ = 0;
  int64_t drawing_bytes_ = 0;
  HostBuffer table_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RegionOp>> FilterRegions(FilterMaker make_filter,
                                                        const OpContext& context,
                                                        const v1::Regions& regions,
                                                        const Placement& placement) {
  ASSIGN_OR_RETURN(std::unique_ptr<ImageFilter> shared, make_filter(context));
  ASSIGN_OR_RETURN(std::vector<Shape> shapes, ReadShapes(regions, placement));
  std::erase_if(
      shapes, [&](const Shape& shape) { return shape.Reach(0, context.input.size()).area() == 0; });
  if (shapes.empty()) return nullptr;
  auto op = std::make_unique<FilteredRegions>(context, regions.feather(), placement);
  if (!shared->follows_region()) {
    op->AddLayer(std::move(shared), std::move(shapes));
    return op;
  }
  std::ranges::stable_sort(shapes, {}, [](const Shape& shape) { return shape.Box().side; });
  for (Shape& shape : shapes) {
    OpContext own = context;
    own.region = shape.Box();
    ASSIGN_OR_RETURN(std::unique_ptr<ImageFilter> filter, make_filter(own));
    op->AddLayer(std::move(filter), {std::move(shape)});
  }
  return op;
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
