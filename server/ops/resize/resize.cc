// Scales the image, and crops it or lays it on a canvas as its fit says.
#include "server/ops/lay/lay.h"
#include "server/ops/regions/wrappers.h"
#include "server/ops/registry.h"
#include "server/ops/resize/pad.h"
#include "server/ops/resize/scale.h"

namespace gridfill {
namespace {

absl::StatusOr<WidePixel> BackgroundOf(const v1::Resize& resize) {
  if (!resize.has_background()) return WidePixel{65535, 65535, 65535, 65535};
  const v1::Background& given = resize.background();
  RETURN_IF_ERROR(CheckRange(given.red(), 0, 255, "resize.background.red"));
  RETURN_IF_ERROR(CheckRange(given.green(), 0, 255, "resize.background.green"));
  RETURN_IF_ERROR(CheckRange(given.blue(), 0, 255, "resize.background.blue"));
  RETURN_IF_ERROR(CheckRange(given.transparency(), 0, 255, "resize.background.transparency"));
  const auto wide = [](uint32_t level) { return static_cast<uint16_t>(257 * level); };
  return WidePixel{wide(given.red()), wide(given.green()), wide(given.blue()),
                   wide(255 - given.transparency())};
}

// `layout`, with the channels that it lacks for `color`.
ImageLayout Holding(WidePixel color, ImageLayout layout) {
  const bool alpha = layout.has_alpha() || color.alpha != WidePixel::kFull;
  if (layout.blue_first()) {
    layout.format = alpha ? PixelFormat::kBgra : PixelFormat::kBgr;
  } else {
    const bool colored = color.alpha > 0 && (color.red != color.green || color.red != color.blue);
    layout.format = FormatOf(layout.channels() >= 3 || colored, alpha);
  }
  return layout;
}

absl::Status OnBackground(const v1::Resize& resize, const Fitted& fitted, const OpContext& context,
                          Composite& made) {
  ASSIGN_OR_RETURN(const WidePixel srgb, BackgroundOf(resize));
  const Color color(srgb, context.colors);
  const ImageLayout scaled = context.input.WithSize(fitted.size()), wider = Holding(srgb, scaled);
  made.first.push_back(Scale(fitted, resize.filter(), context));
  made.first.push_back(LayOnColor(color, wider, context.With(scaled)));
  made.op = Pad(color, fitted.canvas, fitted.corner, context.With(wider));
  return absl::OkStatus();
}

absl::Status OnBackdrop(const v1::Resize& resize, const Fitted& fitted, const OpContext& context,
                        Composite& made) {
  if (resize.backdrop_sigma() == 0) return Invalid("resize.backdrop_sigma must be above 0");
  const OpContext of_canvas = context.With(context.input.WithSize(fitted.canvas));
  v1::Gaussian gaussian;
  gaussian.set_sigma(resize.backdrop_sigma());
  absl::StatusOr<std::unique_ptr<ImageFilter>> blur = MakeGaussian(gaussian, of_canvas);
  RETURN_IF_ERROR(Prefixed("resize.backdrop_sigma: ", blur.status()));
  v1::Resize cover;
  cover.set_fit(v1::FIT_COVER);
  cover.set_enlarge(true);
  cover.set_max_width(fitted.canvas.width);
  cover.set_max_height(fitted.canvas.height);
  ASSIGN_OR_RETURN(const Fitted covering, FitTo(cover, context.input.size()));
  made.first.push_back(Scale(covering, resize.filter(), context));
  made.first.push_back(FilterWholeImage(*std::move(blur), of_canvas));
  made.second.emplace().push_back(Scale(fitted, resize.filter(), context));
  made.op = LayOver(context.input.WithSize(fitted.size()), fitted.corner, 1, of_canvas);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Composite>> MakeResize(const v1::Resize& resize,
                                                      const OpContext& context) {
  RETURN_IF_ERROR(CheckEnum(resize.filter(), "resize.filter"));
  ASSIGN_OR_RETURN(const Fitted fitted, FitTo(resize, context.input.size()));
  auto made = std::make_unique<Composite>(Composite{.motion = Op::kMoves});
  if (resize.fit() != v1::FIT_CONTAIN) {
    made->op = Scale(fitted, resize.filter(), context);
  } else if (resize.has_backdrop_sigma()) {
    RETURN_IF_ERROR(OnBackdrop(resize, fitted, context, *made));
  } else {
    RETURN_IF_ERROR(OnBackground(resize, fitted, context, *made));
  }
  return made;
}

TuningClasses ResizeTuning() {
  TuningClasses classes = ScaleTuning();
  classes.push_back(&PadTuning());
  return classes;
}

}  // namespace gridfill
