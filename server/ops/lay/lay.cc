#include "server/ops/lay/lay.h"

#include <cmath>

namespace gridfill {
namespace {

constexpr double kCpuNsPerPixel = 10;
constexpr double kGpuNsPerPixel = 0.02;
constexpr uint16_t kFull = WidePixel::kFull;

// What shows through a picture that is converted to `output`.
WidePixel Underneath(const ImageLayout& output) {
  return output.has_alpha() ? WidePixel() : WidePixel{kFull, kFull, kFull, kFull};
}

LayParams Between(const ImageLayout& over, const ImageLayout& output) {
  return {.over = over.ViewAt(nullptr),
          .output = output.ViewAt(nullptr),
          .over_blue_first = over.blue_first(),
          .output_blue_first = output.blue_first()};
}

void LayRect(const LayParams& params, Rect rect) {
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = 0; x < rect.width; ++x) LayPixel(params, x, y);
  }
}

class LayOp : public Op {
 public:
  LayOp(const LayParams& params, const Color& color, const ImageLayout& output,
        const OpContext& context)
      : params_(params),
        color_(color),
        output_(output),
        pixel_ns_(context.on_gpu() ? kGpuNsPerPixel : kCpuNsPerPixel) {}

  ImageLayout output() const override { return output_; }
  bool works_in_place() const override { return params_.in_place; }
  Needs needs() const override {
    return color_.needs() +=
           {.cost_ns = static_cast<int64_t>(params_.over.whole().area() * pixel_ns_)};
  }
  Bands Preparation() override { return color_.Preparation(); }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    AddRowBands(bands, params_.over.whole(), params_.over.width * pixel_ns_,
                [params = ParamsFor(images)](Rect band) { LayRect(params, band); });
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    const LayParams params = ParamsFor(images);
    const ImageView& over = params.over;
    if (params.in_place && over.channels == 4 && over.sample_bytes == 1 &&
        params.output.pixel_bytes() == 3) {
      const Rect quads = {0, 0, CeilDiv(params.corner.x % 4 + over.width, 4), over.height};
      AddBands(LayQuadsVariant(), params, quads, pixel_ns_, rounds[0]);
    } else {
      AddBands(LayVariant(), params, params_.over.whole(), pixel_ns_, rounds[0]);
    }
    return rounds;
  }

 private:
  LayParams ParamsFor(const OpImages& images) const {
    LayParams params = params_;
    params.over = params.in_place ? images.second() : images.input;
    params.output = images.output;
    params.color = color_.value();
    return params;
  }

  const LayParams params_;
  Color color_;
  const ImageLayout output_;
  const double pixel_ns_;
};

}  // namespace

Color::Color(WidePixel srgb, const codec::ColorSpace& space) : value_(srgb) {
  // Every profile has the same white and black.
  const bool extreme = srgb.red == srgb.green && srgb.red == srgb.blue && srgb.red % kFull == 0;
  if (srgb.alpha > 0 && (!extreme || space.hdr)) space_ = space;
}

Bands Color::Preparation() {
  Bands bands;
  if (space_.is_srgb()) return bands;
  bands.push_back(
      {needs().cost_ns, [this] { return codec::ConvertColors({}, space_, {&value_, 1}, Never); }});
  return bands;
}

std::unique_ptr<Op> LayOver(const ImageLayout& over, Point corner, double opacity,
                            const OpContext& context) {
  LayParams params = Between(over, context.input);
  params.corner = corner;
  params.opacity = static_cast<uint16_t>(std::lround(opacity * kFull));
  params.in_place = true;
  return std::make_unique<LayOp>(params, Color({}, {}), context.input, context);
}

std::unique_ptr<Op> LayOnColor(const Color& color, const ImageLayout& output,
                               const OpContext& context) {
  const bool shows = color.value().alpha > 0 && context.input.has_alpha() && !context.opaque;
  if (output == context.input && !shows) return nullptr;
  return std::make_unique<LayOp>(Between(context.input, output), color, output, context);
}

std::unique_ptr<Op> ConvertTo(const ImageLayout& output, const OpContext& context) {
  return LayOnColor(Color(Underneath(output), context.colors), output, context);
}

void ConvertPixels(const ImageLayout& from, const uint8_t* row, const ImageLayout& to,
                   uint8_t* out) {
  LayParams params = Between(from, to);
  params.over.data = const_cast<uint8_t*>(row);
  params.output.data = out;
  params.color = Underneath(to);
  LayRect(params, {0, 0, from.width, 1});
}

}  // namespace gridfill
