#include "tests/support/chains.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "google/protobuf/text_format.h"
#include "server/backend/cpu/bands.h"
#include "server/ops/resize/fit.h"
#include "server/plan/overlays.h"

namespace gridfill {
namespace {

class RequestMaker {
 public:
  explicit RequestMaker(int seed) : random_(seed) {}

  v1::ProcessRequest Make() {
    const ImageLayout layout = Layout();
    v1::ProcessRequest request;
    *request.mutable_image() = RandomImage(layout, random_);
    Extent size = layout.size();
    for (int steps = Between(0, 3); steps > 0; --steps) FillStep(*request.add_steps(), size);
    for (int outputs = Between(1, 3); outputs > 0; --outputs) {
      v1::Branch& branch = *request.add_outputs();
      Extent own = size;
      for (int steps = Between(0, 2); steps > 0; --steps) FillStep(*branch.add_steps(), own);
      if (OneIn(4))
        branch.mutable_output()->set_pixel_format(static_cast<v1::PixelFormat>(Between(1, 6)));
      if (OneIn(4))
        branch.mutable_output()->set_sample_type(static_cast<v1::SampleType>(Between(1, 2)));
    }
    return request;
  }

 private:
  int Between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  bool OneIn(int count) { return Between(1, count) == 1; }
  int Side() { return Between(1, OneIn(5) ? 4 : 200); }
  ImageLayout Layout() {
    return {Side(), Side(), static_cast<PixelFormat>(Between(0, 5)), OneIn(3) ? 2 : 1};
  }
  int Odd(int most) { return 2 * Between(0, Between(0, most / 2)) + 1; }

  void FillStep(v1::Step& step, Extent& size) {
    step.set_alpha(static_cast<v1::AlphaMode>(Between(0, 2)));
    if (OneIn(8)) return FillOverlay(*step.mutable_overlay());
    OneIn(2) ? FillMove(step, size) : FillFilter(step, size);
  }

  void FillMove(v1::Step& step, Extent& size) {
    if (OneIn(4)) {
      v1::Crop& crop = *step.mutable_crop();
      crop.set_x(Between(0, size.width / 2));
      crop.set_y(Between(0, size.height / 2));
      size = {Between(1, size.width - crop.x()), Between(1, size.height - crop.y())};
      crop.set_width(size.width);
      crop.set_height(size.height);
    } else if (OneIn(3)) {
      step.mutable_turn()->set_mirror(OneIn(2));
      step.mutable_turn()->set_degrees(90 * Between(0, 3));
      if (step.turn().degrees() % 180 != 0) std::swap(size.width, size.height);
    } else {
      v1::Resize& resize = *step.mutable_resize();
      resize.set_max_width(Side());
      resize.set_max_height(Side());
      resize.set_enlarge(OneIn(2));
      resize.set_fit(static_cast<v1::Fit>(OneIn(4) ? v1::FIT_CONTAIN : Between(0, 3)));
      if (resize.fit() == v1::FIT_CONTAIN) FillCanvas(resize);
      resize.set_filter(static_cast<v1::ResizeFilter>(Between(0, 4)));
      size = FitTo(resize, size).value().canvas;
    }
  }

  void FillPoint(v1::Point& point) {
    point.set_x(0.1 * Between(0, 10));
    point.set_y(0.1 * Between(0, 10));
  }

  void FillCanvas(v1::Resize& resize) {
    FillPoint(*resize.mutable_focus());
    if (OneIn(3)) return resize.set_backdrop_sigma(0.5 * Between(1, 20));
    resize.mutable_background()->set_red(Between(0, 1) * Between(0, 255));
    resize.mutable_background()->set_transparency(std::array{0, 0, 90, 255}[Between(0, 3)]);
  }

  void FillOverlay(v1::Overlay& overlay) {
    *overlay.mutable_image() = RandomImage(Layout(), random_);
    FillPoint(*overlay.mutable_position());
    overlay.set_margin(Between(0, 9));
    overlay.set_relative_width(OneIn(2) ? 0 : 0.1 * Between(1, 10));
    overlay.set_opacity(0.25 * Between(0, 4));
  }

  void FillFilter(v1::Step& step, Extent size) {
    step.set_border(static_cast<v1::Border>(Between(0, 5)));
    switch (Between(0, 9)) {
      case 0:
        step.mutable_gaussian()->set_size(Odd(40));
        step.mutable_gaussian()->set_size_y(Odd(200));
        break;
      case 1:
        step.mutable_gaussian()->set_relative_sigma(0.01 * Between(1, 20));
        break;
      case 2:
        step.mutable_box()->set_size(Odd(140));
        break;
      case 3:
        step.mutable_pixelate()->set_cell(std::array{1, 7, 20, 190}[Between(0, 3)]);
        break;
      case 4:
        step.mutable_pixelate()->set_cells(Between(1, 9));
        break;
      case 5:
        step.mutable_median()->set_size(OneIn(3) ? 8 + Odd(20) : 2 * Between(1, 3) + 1);
        break;
      case 6:
        step.mutable_bilateral()->set_size(2 + Odd(29));
        step.mutable_bilateral()->set_sigma_color(std::array{3, 70, 9000}[Between(0, 2)]);
        step.mutable_bilateral()->set_sigma_space(0.3 * Between(1, 20));
        break;
      case 7:
        step.mutable_sharpen()->set_sigma(0.4 * Between(1, 20));
        step.mutable_sharpen()->set_percent(Between(0, 1000));
        step.mutable_sharpen()->set_threshold(Between(0, 30));
        break;
      case 8:
        FillConvolve(*step.mutable_convolve());
        break;
      default:
        step.mutable_fill()->set_green(Between(0, 255));
    }
    if (OneIn(4)) {
      *step.mutable_mask() = RandomImage({size.width, size.height}, random_);
    } else if (OneIn(2)) {
      FillRegions(*step.mutable_regions(), size);
    }
  }

  void FillConvolve(v1::Convolve& convolve) {
    convolve.set_width(Odd(31));
    convolve.set_height(Odd(31));
    const int most = OneIn(3) ? 1 << 30 : 127;
    for (uint32_t i = 0; i < convolve.width() * convolve.height(); ++i) {
      convolve.add_weights(Between(-most / 2, most));
    }
    convolve.set_divisor(OneIn(2) ? 0 : Between(-most, most));
    convolve.set_offset(Between(-99, 99));
  }

  // Each holds a pixel of the image.
  void FillRegions(v1::Regions& regions, Extent size) {
    regions.set_grow(OneIn(3) ? 0.3 : 0);
    regions.set_feather(OneIn(3) ? 0.2 : 0);
    for (int count = Between(0, 6); count > 0; --count) {
      const Point centre = {Between(0, size.width - 1), Between(0, size.height - 1)};
      const Extent half = {Between(0, 60), Between(0, 60)};
      if (OneIn(4)) {
        v1::Polygon& triangle = *regions.add_polygons();
        for (const Point corner :
             {Point{-half.width - 2, -1}, Point{half.width + 2, -2}, Point{1, half.height + 3}}) {
          v1::Point& point = *triangle.add_points();
          point.set_x(centre.x + corner.x);
          point.set_y(centre.y + corner.y);
        }
        continue;
      }
      v1::Rect& rect = *regions.add_rects();
      rect.set_x(centre.x - half.width);
      rect.set_y(centre.y - half.height);
      rect.set_width(2 * half.width + 1);
      rect.set_height(2 * half.height + 1);
      rect.set_shape(OneIn(3) ? v1::SHAPE_ELLIPSE : v1::SHAPE_RECTANGLE);
    }
  }

  std::mt19937 random_;
};

std::unique_ptr<Planned> Holding(v1::ProcessRequest request) {
  auto planned = std::make_unique<Planned>(Chain{std::move(request)});
  if (planned->chain.request.outputs().empty()) planned->chain.request.add_outputs();
  planned->work.graph = &planned->plan.graph;
  return planned;
}

}  // namespace

v1::ProcessRequest ParseRequest(std::string_view text) {
  v1::ProcessRequest request;
  CHECK(google::protobuf::TextFormat::ParseFromString(text, &request)) << text;
  return request;
}

v1::Image RandomImage(const ImageLayout& layout, std::mt19937& random) {
  std::string bytes(layout.size_bytes(), 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(random() % 4 == 0 ? 0 : random()); });
  v1::Image image;
  v1::RawImage& raw = *image.mutable_raw();
  raw.set_width(layout.width);
  raw.set_height(layout.height);
  raw.set_pixel_format(static_cast<v1::PixelFormat>(1 + static_cast<int>(layout.format)));
  raw.set_sample_type(static_cast<v1::SampleType>(layout.sample_bytes));
  raw.set_data(std::move(bytes));
  return image;
}

v1::ProcessRequest RandomRequest(int seed) { return RequestMaker(seed).Make(); }

absl::StatusOr<std::unique_ptr<Planned>> Planned::Make(v1::ProcessRequest request,
                                                       const PlanOptions& options) {
  std::unique_ptr<Planned> planned = Holding(std::move(request));
  ASSIGN_OR_RETURN(planned->inputs, ListInputs(planned->chain, options.max_pixels));
  RETURN_IF_ERROR(ProbeAll(planned->inputs, options.max_pixels));
  Plan& plan = planned->plan;
  ASSIGN_OR_RETURN(plan, MakePlan(planned->chain, planned->inputs, options));
  if (plan.decoding.optional != nullptr) {
    Input& picture = planned->inputs[0];
    picture.chosen_decoder =
        plan.decoding.optional(picture.file, *picture.header, plan.gains_from_opaque);
    ASSIGN_OR_RETURN(plan, MakePlan(planned->chain, planned->inputs, options));
  }
  for (Input& input : planned->inputs) {
    if (input.role == Input::kOverlay) {
      RETURN_IF_ERROR(ShowOverlay(input, planned->inputs[0], Never));
      continue;
    }
    const bool is_picture = input.role == Input::kPicture;
    if (is_picture && plan.decoding.decoder != nullptr) {
      RETURN_IF_ERROR(plan.decoding.decoder->RunHostPart(Never));
    } else if (input.is_file()) {
      RETURN_IF_ERROR(DecodeOnHost(input, is_picture ? plan.parts : std::nullopt, Never));
    }
  }
  RETURN_IF_ERROR(RunNow(std::move(planned->plan.preparation)));
  return planned;
}

std::vector<absl::Cord> Planned::Finish() {
  std::vector<absl::Cord> finished;
  finished.reserve(plan.outputs.size());
  std::vector<absl::Cord> results = work.results;
  for (int i = 0; i < std::ssize(plan.outputs); ++i)
    finished.push_back(plan.Finish(i, results, inputs[0].file, Never).value());
  return finished;
}

absl::StatusOr<std::unique_ptr<Planned>> Planned::WithoutPixels(const ImageLayout& layout,
                                                                v1::ProcessRequest request,
                                                                const PlanOptions& options) {
  std::unique_ptr<Planned> planned = Holding(std::move(request));
  planned->inputs.push_back({.layout = layout});
  ASSIGN_OR_RETURN(planned->plan, MakePlan(planned->chain, planned->inputs, options));
  return planned;
}

std::vector<absl::Cord> RunOnCpu(const v1::ProcessRequest& request) {
  const std::unique_ptr<Planned> planned = Planned::Make(request, {}).value();
  CHECK_OK(RunNow(GraphBands(planned->work)));
  return planned->Finish();
}

}  // namespace gridfill
