// Filters regions in two phases, so that each is filtered from the step's input.
//
// First each layer (a filter, with the regions that share it) writes a patch of filtered pixels
// into scratch memory. Then each stroke (a region, with its weights) is painted from its layer's
// patch onto the image, in place and from the weakest to the strongest.
#include <algorithm>
#include <utility>

#include "server/ops/regions/hull.h"
#include "server/ops/regions/strokes.h"
#include "server/ops/regions/wrappers.h"

namespace gridfill {
namespace {

constexpr int kGranulePixels = 32;
constexpr size_t kFewParts = 8;
constexpr int64_t kScratchAlignmentBytes = 256;

class FilteredRegions : public RegionOp {
 public:
  FilteredRegions(const OpContext& context, double feather, const Placement& placement)
      : layout_(context.input), strokes_(context, feather, placement) {}

  // Layers are added from the weakest. Each shape reaches into the image.
  void AddLayer(std::unique_ptr<ImageFilter> filter, std::vector<Shape> shapes) {
    shape_count_ += static_cast<int>(shapes.size());
    const std::vector<Rect> areas = strokes_.AddLayer(std::move(shapes));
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
  int64_t table_bytes() const override { return strokes_.table_bytes(); }
  absl::Cord table() const override { return strokes_.table(); }
  Bands Preparation() override { return strokes_.Preparation(); }
  int shape_count() const override { return shape_count_; }

  // The layers' own scratch memory comes first, and then the patches.
  Needs needs() const override {
    Needs needs = strokes_.needs();
    needs += needs_;
    return needs += {.scratch_bytes = (shelf_.y + shelf_.height) * pitch_bytes()};
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    for (const Layer& layer : layers_)
      Append(layer.filter->CpuWork(ToPatch(layer, images), layer.parts), bands);
    Append(strokes_.CpuWork(images, Patches(images)), bands);
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds;
    for (const Layer& layer : layers_)
      Merge(layer.filter->GpuWork(ToPatch(layer, images), layer.parts), rounds);
    Merge(strokes_.GpuWork(images, Patches(images)), rounds, rounds.size());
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
    strokes_.ForEachPaintedRect(visit);
  }

 private:
  struct Layer {
    std::unique_ptr<ImageFilter> filter;
    std::vector<Rect> parts;
    int64_t patch_offset_bytes;  // from the first patch to where this one's pixel (0, 0) would be
    int64_t scratch_offset_bytes;
  };

  int64_t pitch_bytes() const { return PitchBytes(layout_.row_bytes()); }

  Rect Aligned(Rect area) const {
    const int x = area.x / kPartAlignmentPixels * kPartAlignmentPixels;
    return {x, area.y, std::min(RoundUp(area.right(), kPartAlignmentPixels), layout_.width) - x,
            area.height};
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

  std::vector<const uint8_t*> Patches(const OpImages& images) const {
    std::vector<const uint8_t*> patches;
    patches.reserve(layers_.size());
    for (const Layer& layer : layers_) patches.push_back(ToPatch(layer, images).output.data);
    return patches;
  }

  const ImageLayout layout_;
  Strokes strokes_;
  std::vector<Layer> layers_;
  int shape_count_ = 0;
  Needs needs_;  // of the filters
  struct {
    int x = 0;  // in bytes
    int64_t y = 0;
    int height = 0;
  } shelf_;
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

}  // namespace gridfill
