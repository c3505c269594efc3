#include <algorithm>
#include <utility>

#include "server/rpc/messages.h"

namespace gridfill {
namespace {

// In the order of the proto's values, from 1.
constexpr PixelFormat kPixelFormats[] = {PixelFormat::kGray, PixelFormat::kGrayAlpha,
                                         PixelFormat::kRgb,  PixelFormat::kRgba,
                                         PixelFormat::kBgr,  PixelFormat::kBgra};
constexpr Border kBorders[] = {Border::kReflect101, Border::kReflect, Border::kReplicate,
                               Border::kWrap, Border::kConstant};
// The same, from IMAGE_FORMAT_JPEG.
constexpr FileFormat kOutputFormats[] = {FileFormat::kJpeg, FileFormat::kPng, FileFormat::kWebp};

template <typename Value, size_t kCount>
int IndexIn(const Value (&values)[kCount], Value value) {
  return static_cast<int>(std::ranges::find(values, value) - values);
}

absl::StatusOr<ImageSource> ReadRaw(const v1::RawImage& raw, const std::string& field,
                                    const Limits& limits) {
  RETURN_IF_ERROR(CheckRange(raw.width(), 1, kMaxImageSide, field + ".width"));
  RETURN_IF_ERROR(CheckRange(raw.height(), 1, kMaxImageSide, field + ".height"));
  RETURN_IF_ERROR(CheckEnum(raw.pixel_format(), field + ".pixel_format"));
  RETURN_IF_ERROR(CheckEnum(raw.sample_type(), field + ".sample_type"));
  if (raw.pixel_format() == v1::PIXEL_FORMAT_UNSPECIFIED)
    return Invalid(field, ".pixel_format is required");
  const ImageLayout layout = {static_cast<int>(raw.width()), static_cast<int>(raw.height()),
                              kPixelFormats[raw.pixel_format() - 1],
                              raw.sample_type() == v1::SAMPLE_TYPE_U16 ? 2 : 1};
  if (layout.pixels() > limits.image_pixels) {
    return Invalid(field, "'s width and height make ", layout.pixels(),
                   " pixels, past the limit of ", limits.image_pixels);
  }
  const int64_t stride_bytes =
      raw.row_stride_bytes() == 0 ? layout.row_bytes() : raw.row_stride_bytes();
  if (stride_bytes < layout.row_bytes()) {
    return Invalid(field, ".row_stride_bytes is ", stride_bytes, ", less than a row's ",
                   layout.row_bytes());
  }
  const auto size_bytes = static_cast<int64_t>(raw.data().size());
  const int64_t padded_bytes = stride_bytes * layout.height;
  if (size_bytes > padded_bytes || size_bytes < padded_bytes - stride_bytes + layout.row_bytes()) {
    return Invalid(field, ".data has ", size_bytes, " bytes, but ", layout.height, " rows of ",
                   stride_bytes, " bytes make ", padded_bytes);
  }
  return ImageSource{raw.data(), layout, stride_bytes};
}

absl::StatusOr<ImageSource> ReadImage(const v1::Image& image, const std::string& field,
                                      const Limits& limits) {
  if (image.has_raw()) return ReadRaw(image.raw(), field + ".raw", limits);
  if (!image.has_encoded()) return Invalid(field, " needs either encoded or raw");
  if (image.encoded().empty())
    return Invalid(field, ".encoded is empty, so it has no known format");
  return ImageSource{image.encoded()};
}

// Takes 0 for unset.
absl::Status CheckWindow(uint32_t size, std::string_view field) {
  if (size == 0 || (size % 2 == 1 && size <= kMaxWindow)) return absl::OkStatus();
  return Invalid(field, " is ", size, ", but must be odd, up to the limit of ", kMaxWindow);
}

absl::Status CheckSigma(double sigma, std::string_view field) {
  if (sigma >= 0 && sigma <= kMaxSigma) return absl::OkStatus();
  return Invalid(field, " is ", sigma, ", but must be above 0, up to the limit of ", kMaxSigma);
}

template <typename Number>
Number OrElse(Number value, Number partner) {
  return value == 0 ? partner : value;
}

absl::Status ReadFilter(const v1::BlurRequest& request, BlurSpec& spec) {
  if (request.has_gaussian()) {
    const v1::Gaussian& g = request.gaussian();
    RETURN_IF_ERROR(CheckSigma(g.sigma(), "gaussian.sigma"));
    RETURN_IF_ERROR(CheckSigma(g.sigma_y(), "gaussian.sigma_y"));
    RETURN_IF_ERROR(CheckWindow(g.size(), "gaussian.size"));
    RETURN_IF_ERROR(CheckWindow(g.size_y(), "gaussian.size_y"));
    if (g.sigma() == 0 && g.size() == 0)
      return Invalid("gaussian needs a sigma above 0, a size or both");
    spec.effect = Window::Gaussian{
        {static_cast<int>(g.size()), g.sigma()},
        {static_cast<int>(OrElse(g.size_y(), g.size())), OrElse(g.sigma_y(), g.sigma())}};
  } else if (request.has_box()) {
    const v1::Box& box = request.box();
    if (box.size() == 0) return Invalid("box.size is required");
    RETURN_IF_ERROR(CheckWindow(box.size(), "box.size"));
    RETURN_IF_ERROR(CheckWindow(box.size_y(), "box.size_y"));
    spec.effect =
        BoxSpec{static_cast<int>(box.size()), static_cast<int>(OrElse(box.size_y(), box.size()))};
  } else if (request.has_pixelate()) {
    RETURN_IF_ERROR(CheckRange(request.pixelate().cell(), 1, kMaxImageSide, "pixelate.cell"));
    spec.effect = Pixelate{static_cast<int>(request.pixelate().cell())};
  } else if (request.has_fill()) {
    const v1::Fill& fill = request.fill();
    RETURN_IF_ERROR(CheckRange(fill.red(), 0, 255, "fill.red"));
    RETURN_IF_ERROR(CheckRange(fill.green(), 0, 255, "fill.green"));
    RETURN_IF_ERROR(CheckRange(fill.blue(), 0, 255, "fill.blue"));
    spec.effect = FillSpec{fill.red(), fill.green(), fill.blue()};
  } else if (request.has_regions() || request.has_mask()) {
    return Invalid("regions and mask need a filter: gaussian, box, pixelate or fill");
  } else if (request.resize().max_width() == 0 && request.resize().max_height() == 0) {
    return Invalid(
        "the request needs a filter (gaussian, box, pixelate or fill), a resize or both");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Region>> ReadRegions(const v1::Regions& regions) {
  if (regions.rects_size() > kMaxRegions) {
    return Invalid("regions.rects has ", regions.rects_size(), " rectangles, past the limit of ",
                   kMaxRegions);
  }
  std::vector<Region> read;
  for (const v1::Rect& rect : regions.rects()) {
    if (rect.width() == 0 || rect.height() == 0)
      return Invalid("regions.rects[", read.size(), "] has no area");
    read.push_back({rect.x(), rect.y(), rect.width(), rect.height()});
  }
  return read;
}

absl::Status ReadOutput(const v1::BlurRequest& request, BlurSpec& spec) {
  const auto bound = [](uint32_t side) {
    return static_cast<int>(side == 0 ? kMaxImageSide : std::min<uint32_t>(side, kMaxImageSide));
  };
  spec.max_size = {bound(request.resize().max_width()), bound(request.resize().max_height())};
  const v1::Output& output = request.output();
  RETURN_IF_ERROR(CheckEnum(output.format(), "output.format"));
  spec.raw_output = output.format() == v1::IMAGE_FORMAT_RAW;
  if (output.format() >= v1::IMAGE_FORMAT_JPEG) {
    spec.output_format = kOutputFormats[output.format() - v1::IMAGE_FORMAT_JPEG];
  }
  if (output.quality() == 0) return absl::OkStatus();
  spec.quality = static_cast<int>(output.quality());
  return CheckRange(output.quality(), 1, 100, "output.quality");
}

}  // namespace

absl::StatusOr<std::shared_ptr<BlurJob>> MakeJob(const v1::BlurRequest& request,
                                                 Pipeline& pipeline) {
  BlurSpec spec;
  ASSIGN_OR_RETURN(spec.image, ReadImage(request.image(), "image", pipeline.limits));
  RETURN_IF_ERROR(ReadFilter(request, spec));
  RETURN_IF_ERROR(CheckEnum(request.border(), "border"));
  RETURN_IF_ERROR(CheckEnum(request.alpha(), "alpha"));
  RETURN_IF_ERROR(CheckEnum(request.coordinates(), "coordinates"));
  spec.border = kBorders[std::max(request.border() - 1, 0)];
  spec.independent_alpha = request.alpha() == v1::ALPHA_MODE_INDEPENDENT;
  spec.stored_coordinates = request.coordinates() == v1::COORDINATES_STORED;
  if (request.has_regions() && request.has_mask())
    return Invalid("mask and regions cannot go together");
  if (request.has_regions()) {
    ASSIGN_OR_RETURN(spec.regions, ReadRegions(request.regions()));
  }
  if (request.has_mask()) {
    ASSIGN_OR_RETURN(spec.mask, ReadImage(request.mask(), "mask", pipeline.limits));
  }
  RETURN_IF_ERROR(ReadOutput(request, spec));
  RETURN_IF_ERROR(CheckListed(request.launch(), "blur", pipeline));
  spec.variant = request.launch().variant();
  return std::make_shared<BlurJob>(pipeline, std::move(spec));
}

void FillResult(const BlurJob& job, v1::BlurResponse& response) {
  const auto& [layout, format, bytes, orientation] = job.result();
  response.set_width(layout.width);
  response.set_height(layout.height);
  response.set_orientation_applied(orientation);
  if (format) {
    response.set_format(
        static_cast<v1::ImageFormat>(v1::IMAGE_FORMAT_JPEG + IndexIn(kOutputFormats, *format)));
    response.mutable_image()->set_encoded(bytes);
    return;
  }
  response.set_format(v1::IMAGE_FORMAT_RAW);
  v1::RawImage& raw = *response.mutable_image()->mutable_raw();
  raw.set_width(layout.width);
  raw.set_height(layout.height);
  raw.set_pixel_format(static_cast<v1::PixelFormat>(1 + IndexIn(kPixelFormats, layout.format)));
  raw.set_sample_type(layout.sample_bytes == 1 ? v1::SAMPLE_TYPE_U8 : v1::SAMPLE_TYPE_U16);
  raw.set_data(bytes);
}

}  // namespace gridfill
