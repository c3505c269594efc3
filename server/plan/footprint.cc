#include "server/plan/footprint.h"
#include "server/ops/regions/strokes.h"

#include <algorithm>

namespace gridfill {

void Footprint::AddRegions(const RegionOp& op, bool wraps_around) {
  regions_.push_back(&op);
  reads_everything_ |= wraps_around;
}

void Footprint::AddMask(const Input& mask, Orientation to_upright) {
  masks_.push_back({&mask, to_upright});
  reads_everything_ = true;
}

std::optional<std::vector<Rect>> Footprint::PixelsRead() const {
  if (reads_everything_) return std::nullopt;
  std::vector<Rect> stored;
  for (const RegionOp* op : regions_) {
    for (const Rect& rect : op->PixelsRead()) stored.push_back(ToStored(rect));
  }
  return stored;
}

void Footprint::MarkTouched(Extent unit_pixels, std::span<uint8_t> flags) const {
  if (everywhere_) return static_cast<void>(std::ranges::fill(flags, 1));
  const size_t across = CeilDiv(picture_->layout.width, unit_pixels.width);
  const auto mark = [&](Rect upright) {
    const Rect units = Coarsened(ToStored(upright), unit_pixels);
    for (int y = units.y; y < units.bottom(); ++y) {
      std::ranges::fill(flags.subspan(y * across + units.x, units.width), 1);
    }
  };
  for (const RegionOp* op : regions_) op->ForEachPaintedRect(mark);
  for (const Mask& mask : masks_) {
    const auto& [bytes, stride_bytes] = mask.input->pixels;
    const Extent size = mask.input->layout.size();
    std::vector<uint8_t> row(size.width);
    for (int y = 0; y < size.height; ++y) {
      GatherRows(bytes, y * stride_bytes, size.width, size.width, 1, row.data(), size.width);
      ForEachPaintedRun(row, {0, y}, [&](Rect run) { mark(mask.to_upright.ToUpright(run, size)); });
    }
  }
}

int64_t Footprint::MarkingCostNs() const {
  // A rectangle takes a few steps, and any other shape a look at each of its pixels.
  int64_t cost_ns = picture_->layout.pixels() * std::ssize(masks_);
  for (const RegionOp* op : regions_) cost_ns += op->table_bytes() + op->needs().host_bytes / 16;
  return cost_ns;
}

}  // namespace gridfill
