// Lays a second picture, such as a watermark, over the image.
#include <algorithm>
#include <cmath>

#include "server/ops/lay/lay.h"
#include "server/ops/registry.h"
#include "server/ops/resize/scale.h"

namespace gridfill {
namespace {

struct PlacedAxis {
  int start;  // in the image, before it is clipped
  FittedAxis visible;
};

// An overlay's side of `from` pixels is scaled to `to`, and placed on an image's of `room`.
PlacedAxis Place(int from, int64_t to, int room, int64_t margin, double position) {
  const auto start =
      margin +
      static_cast<int64_t>(std::floor(static_cast<double>(room - 2 * margin - to) * position));
  const int64_t skipped = std::max<int64_t>(-start, 0);
  const int64_t kept = std::max<int64_t>(std::min(to, room - start) - skipped, 0);
  return {static_cast<int>(start), {from, to, skipped, static_cast<int>(kept)}};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Composite>> MakeOverlay(const v1::Overlay& overlay,
                                                       const OpContext& context) {
  RETURN_IF_ERROR(CheckFractions(overlay.position(), "overlay.position"));
  RETURN_IF_ERROR(CheckRange(overlay.margin(), 0, kMaxImageSide, "overlay.margin"));
  RETURN_IF_ERROR(CheckFraction(overlay.relative_width(), 1, "overlay.relative_width"));
  RETURN_IF_ERROR(CheckFraction(overlay.opacity(), 1, "overlay.opacity"));
  const Extent own = context.overlay.size(), room = context.input.size();
  v1::Resize resize;
  resize.set_enlarge(true);
  resize.set_max_width(overlay.relative_width() == 0
                           ? own.width
                           : std::max(std::lround(overlay.relative_width() * room.width), 1L));
  const absl::StatusOr<Fitted> whole = FitTo(resize, own);
  RETURN_IF_ERROR(Prefixed("overlay.relative_width: ", whole.status()));
  const bool placed = overlay.has_position();
  const PlacedAxis x = Place(own.width, whole->x.to, room.width, overlay.margin(),
                             placed ? overlay.position().x() : 1);
  const PlacedAxis y = Place(own.height, whole->y.to, room.height, overlay.margin(),
                             placed ? overlay.position().y() : 1);

  auto made = std::make_unique<Composite>();
  const Fitted visible = {x.visible, y.visible};
  if (visible.x.kept == 0 || visible.y.kept == 0) return made;
  const OpContext of_overlay =
      OpContext{.variants = context.variants, .weighted_alpha = true}.With(context.overlay);
  made->second.emplace().push_back(Scale(visible, resize.filter(), of_overlay));
  made->op = LayOver(context.overlay.WithSize(visible.size()),
                     {std::max(x.start, 0), std::max(y.start, 0)},
                     overlay.opacity() == 0 ? 1 : overlay.opacity(), context);
  made->overlay_place = {x.start, y.start, whole->x.kept, whole->y.kept};
  return made;
}

TuningClasses OverlayTuning() { return {}; }

}  // namespace gridfill
