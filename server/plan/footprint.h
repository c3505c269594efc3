// Which of the picture's pixels the steps so far have read and changed. A result that copies the
// untouched units of its source needs only those decoded.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/ops/regions/wrappers.h"
#include "server/plan/inputs.h"

namespace gridfill {

class Footprint {
 public:
  // The arguments of these functions outlive the footprint and its copies.
  explicit Footprint(const Input& picture) : picture_(&picture) {}
  void AddRegions(const RegionOp& op, bool wraps_around);
  void AddMask(const Input& mask, Orientation to_upright);
  // `place` is in the upright picture, and may reach beyond it.
  void AddOverlay(const Input& overlay, Rect place);
  void AddWholeImage() { everywhere_ = reads_everything_ = true; }
  void AddMove(bool swaps_axes) {
    moved_ = reads_everything_ = true;
    swapped_axes_ ^= swaps_axes;
  }
  void AddResize() { resized_ = true; }
  bool swapped_axes() const { return swapped_axes_; }
  bool resized() const { return resized_; }

  // The other functions are for a picture whose pixels have not moved, and speak of it as stored.
  bool moved() const { return moved_; }

  // Rectangles that may overlap, or nothing if any pixel may have been read.
  std::optional<std::vector<Rect>> PixelsRead() const;

  // Sets the flag of each unit that holds a changed pixel; they lie row by row. Call it once the
  // masks and overlays are decoded and the steps are prepared.
  void MarkTouched(Extent unit_pixels, std::span<uint8_t> flags) const;
  int64_t MarkingCostNs() const;

 private:
  struct Mask {
    const Input* input;
    Orientation to_upright;
  };
  struct Overlay {
    const Input* input;
    Rect place;
  };

  // Calls `visit` with rectangles of the upright picture that hold every pixel that it changes.
  void ForEachCoveredRect(const Overlay& overlay, absl::FunctionRef<void(Rect)> visit) const;
  Extent upright_size() const { return picture_->orientation().Upright(picture_->layout.size()); }
  Rect ToStored(Rect upright) const {
    return picture_->orientation().ToStored(upright, picture_->layout.size());
  }

  const Input* picture_;
  std::vector<const RegionOp*> regions_;
  std::vector<Mask> masks_;
  std::vector<Overlay> overlays_;
  bool everywhere_ = false;
  bool reads_everything_ = false;
  bool moved_ = false;
  bool resized_ = false;
  bool swapped_axes_ = false;
};

}  // namespace gridfill
