#include "server/plan/footprint.h"

#include <algorithm>

#include "kernels/lay/lay.h"
#include "server/ops/regions/strokes.h"
#include "server/plan/overlays.h"

namespace gridfill {

void Footprint::AddRegions(const RegionOp& op, bool wraps_around) {
  regions_.push_back(&op);
  reads_everything_ |= wraps_around;
}

void Footprint::AddMask(const Input& mask, Orientation to_upright) {
  masks_.push_back({&mask, to_upright});
  reads_everything_ = true;
}

void Footprint::AddOverlay(const Input& overlay, Rect place) {
  overlays_.push_back({&overlay, place});
}

void Footprint::ForEachCoveredRect(const Overlay& overlay,
                                   absl::FunctionRef<void(Rect)> visit) const {
  const ImageLayout layout = ShownLayout(*overlay.input, *picture_);
  const Orientation orientation = overlay.input->orientation();
  const Extent own = orientation.Upright(layout.size());
  const Rect place = overlay.place;
  // Lanczos spreads a pixel over three of the larger kind on each side.
  const int spread = own == Extent{place.width, place.height} ? 0 : 3;
  const auto scaled = [&](int start, int end, int64_t from, int64_t to) {
    const int64_t first = std::max<int64_t>((start - spread) * to / from - spread, 0);
    return std::pair<int, int>(first,
                               std::min(CeilDiv((end + spread) * to, from) + spread, to) - first);
  };
  const auto visit_run = [&](Rect stored) {
    const Rect run = orientation.ToUpright(stored, layout.size());
    const auto [x, width] = scaled(run.x, run.right(), own.width, place.width);
    const auto [y, height] = scaled(run.y, run.bottom(), own.height, place.height);
    const Rect rect = Widened({place.x + x, place.y + y, width, height}, {}, upright_size());
    if (rect.width > 0 && rect.height > 0) visit(rect);
  };
  const auto& [bytes, stride_bytes] = overlay.input->shown;
  std::vector<uint8_t> row(layout.row_bytes()), covers(layout.width);
  for (int y = 0; y < layout.height; ++y) {
    GatherRows(bytes, y * stride_bytes, stride_bytes, layout.row_bytes(), 1, row.data(), 0);
    for (int x = 0; x < layout.width; ++x)
      covers[x] = WidePixel::Load(layout.ViewAt(nullptr), false, row.data(), x).alpha > 0;
    ForEachPaintedRun(covers, {0, y}, visit_run);
  }
}

std::optional<std::vector<Rect>> Footprint::PixelsRead() const {
  if (reads_everything_) return std::nullopt;
  std::vector<Rect> stored;
  for (const RegionOp* op : regions_) {
    for (const Rect& rect : op->PixelsRead()) stored.push_back(ToStored(rect));
  }
  for (const Overlay& overlay : overlays_)
    stored.push_back(ToStored(Widened(overlay.place, {}, upright_size())));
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
  for (const Overlay& overlay : overlays_) ForEachCoveredRect(overlay, mark);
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
  for (const Overlay& overlay : overlays_) cost_ns += 10 * overlay.input->layout.pixels();
  return cost_ns;
}

}  // namespace gridfill
