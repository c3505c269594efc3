#include "server/ops/resize/fit.h"

#include <algorithm>
#include <cmath>

#include "server/ops/context.h"

namespace gridfill {
namespace {

struct Size {
  int64_t width;
  int64_t height;
};

// The size with the aspect ratio of `input` that has the bound's width, or else its height.
Size Scaled(Size input, Size bound, bool by_width, bool rounds_down = false) {
  const auto follow = [&](int64_t side, int64_t to, int64_t from) {
    return std::max<int64_t>(
        rounds_down ? side * to / from : RoundedQuotient(2 * side * to, 2 * from), 1);
  };
  if (by_width) return {bound.width, follow(input.height, bound.width, input.width)};
  return {follow(input.width, bound.height, input.height), bound.height};
}

absl::Status Check(const v1::Resize& resize) {
  RETURN_IF_ERROR(CheckEnum(resize.fit(), "resize.fit"));
  if (resize.max_width() == 0 && resize.max_height() == 0)
    return Invalid("resize needs max_width, max_height or both");
  const bool pads = resize.fit() == v1::FIT_CONTAIN;
  if (resize.canvas_case() != v1::Resize::CANVAS_NOT_SET && !pads)
    return Invalid("resize.background and backdrop_sigma need the fit CONTAIN");
  if (resize.has_focus() && !pads && resize.fit() != v1::FIT_COVER)
    return Invalid("resize.focus needs the fit COVER or CONTAIN");
  return CheckFractions(resize.focus(), "resize.focus");
}

// The kept part is centred on `focus`. Half a pixel is rounded down.
FittedAxis AxisAround(int from, int64_t to, int64_t kept, double focus) {
  const auto skipped = static_cast<int64_t>(
      std::ceil(static_cast<double>(to) * focus - static_cast<double>(kept + 1) / 2));
  return {from, to, std::clamp<int64_t>(skipped, 0, to - kept), static_cast<int>(kept)};
}

}  // namespace

absl::StatusOr<Fitted> FitTo(const v1::Resize& resize, Extent input) {
  RETURN_IF_ERROR(Check(resize));
  const Size bound = {resize.max_width(), resize.max_height()}, whole = {input.width, input.height};
  // With a free side, there is nothing to crop, stretch or pad.
  const bool both = bound.width > 0 && bound.height > 0;
  const bool outside = resize.fit() == v1::FIT_OUTSIDE;
  const bool cover = both && resize.fit() == v1::FIT_COVER;
  const bool exact = both && resize.fit() == v1::FIT_EXACT;
  const bool width_is_tighter = bound.width * input.height <= bound.height * input.width;
  const bool by_width = both ? width_is_tighter != (cover || outside) : bound.width > 0;
  Size scaled = exact ? bound : Scaled(whole, bound, by_width, outside);
  Size kept = cover ? bound : scaled;
  if (!exact && !outside && !resize.enlarge() &&
      (scaled.width > whole.width || scaled.height > whole.height)) {
    scaled = whole;
    kept = cover ? Scaled(bound, whole, !width_is_tighter) : whole;
  }
  const Size canvas = both && resize.fit() == v1::FIT_CONTAIN ? bound : kept;
  if (std::max(canvas.width, canvas.height) > kMaxImageSide) {
    return Invalid("resize makes an image of ", canvas.width, "x", canvas.height,
                   ", past the limit of ", kMaxImageSide, " pixels a side");
  }
  const double across = resize.has_focus() ? resize.focus().x() : 0.5;
  const double down = resize.has_focus() ? resize.focus().y() : 0.5;
  return Fitted{AxisAround(input.width, scaled.width, kept.width, across),
                AxisAround(input.height, scaled.height, kept.height, down),
                {static_cast<int>(canvas.width), static_cast<int>(canvas.height)},
                {static_cast<int>(static_cast<double>(canvas.width - kept.width) * across),
                 static_cast<int>(static_cast<double>(canvas.height - kept.height) * down)}};
}

}  // namespace gridfill
