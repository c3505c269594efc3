// The regions of one step, as they are painted: each has an area, and a weight for each pixel of
// it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/ops/regions/painter.h"
#include "server/ops/regions/shapes.h"

namespace gridfill {

class Strokes {
 public:
  Strokes(const OpContext& context, double feather, const Placement& placement)
      : size_(context.input.size()),
        feather_(feather),
        placement_(placement),
        painter_(context),
        should_stop_(context.should_stop) {}

  // Adds shapes that are painted from one patch, over all earlier ones. Each reaches into the
  // image. Returns their areas.
  std::vector<Rect> AddLayer(std::vector<Shape> shapes);

  Needs needs() const;
  // The table holds the weights, which the preparation draws.
  Bands Preparation();
  int64_t table_bytes() const { return table_bytes_; }
  absl::Cord table() const { return HostBuffer(table_).ToCord(); }
  void ForEachPaintedRect(absl::FunctionRef<void(Rect)> visit) const;

  // `patches` has each layer's filtered pixels, laid out as the image is.
  Bands CpuWork(const OpImages& images, std::span<const uint8_t* const> patches) const;
  Rounds GpuWork(const OpImages& images, std::span<const uint8_t* const> patches) const;

 private:
  using Draw = absl::AnyInvocable<absl::Status(Point corner, const ImageView& plane)>;
  struct Stroke {
    int layer;
    Rect area;
    Draw draw;  // empty if it covers all of its area, and so needs no weights
    int64_t drawing_ns = 0;
    int64_t table_offset_bytes = 0;
  };

  void Add(Rect area, const Needs& drawing = {}, Draw draw = nullptr);
  void AddSolid(std::vector<Rect> rects);
  static ImageView Weights(const Stroke& stroke, const uint8_t* table);
  static PaintParams Params(const Stroke& stroke, const OpImages& images, const uint8_t* patch);
  std::vector<int> PaintingTurns() const;

  const Extent size_;
  const double feather_;
  const Placement placement_;
  const Painter painter_;
  const std::function<bool()> should_stop_;
  std::vector<Stroke> strokes_;
  int layers_ = 0;
  Needs needs_;  // without the table and the drawing
  int64_t table_bytes_ = 0;
  int64_t drawing_bytes_ = 0;
  HostBuffer table_;
};

// Calls `visit` for each run of weights above 0 in a row that begins at the pixel `start`.
void ForEachPaintedRun(std::span<const uint8_t> weights, Point start,
                       absl::FunctionRef<void(Rect)> visit);

}  // namespace gridfill
