#include "server/ops/resize/fit.h"

#include <algorithm>

#include "server/ops/context.h"

namespace gridfill {
namespace {

struct Size {
  int64_t width;
  int64_t height;
};

// The size with the aspect ratio of `input` that has the bound's width, or else its height.
Size Scaled(Size input, Size bound, bool by_width) {
  const auto follow = [](int64_t side, int64_t to, int64_t from) {
    return std::max<int64_t>(RoundedQuotient(2 * side * to, 2 * from), 1);
  };
  if (by_width) return {bound.width, follow(input.height, bound.width, input.width)};
  return {follow(input.width, bound.height, input.height), bound.height};
}

}  // namespace

absl::StatusOr<Fitted> FitTo(const v1::Resize& resize, Extent input) {
  RETURN_IF_ERROR(CheckEnum(resize.fit(), "resize.fit"));
  const Size bound = {resize.max_width(), resize.max_height()}, whole = {input.width, input.height};
  if (bound.width == 0 && bound.height == 0)
    return Invalid("resize needs max_width, max_height or both");
  // With a free side, all fits come to the same.
  const bool both = bound.width > 0 && bound.height > 0;
  const bool cover = both && resize.fit() == v1::FIT_COVER;
  const bool width_is_tighter = bound.width * input.height <= bound.height * input.width;
  const bool exact = both && resize.fit() == v1::FIT_EXACT;
  Size scaled =
      exact ? bound : Scaled(whole, bound, both ? width_is_tighter != cover : bound.width > 0);
  Size kept = cover ? bound : scaled;
  if (!exact && !resize.enlarge() && (scaled.width > whole.width || scaled.height > whole.height)) {
    scaled = whole;
    kept = cover ? Scaled(bound, whole, !width_is_tighter) : whole;
  }
  if (std::max(kept.width, kept.height) > kMaxImageSide) {
    return Invalid("resize makes an image of ", kept.width, "x", kept.height,
                   ", past the limit of ", kMaxImageSide, " pixels a side");
  }
  return Fitted{
      {input.width, scaled.width, (scaled.width - kept.width) / 2, static_cast<int>(kept.width)},
      {input.height, scaled.height, (scaled.height - kept.height) / 2,
       static_cast<int>(kept.height)}};
}

}  // namespace gridfill
