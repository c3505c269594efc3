#include "server/pipeline/blur_plan.h"

#include <algorithm>
#include <utility>

#include "kernels/blur/params.h"
#include "kernels/blur/work.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

Picture PictureOf(const ImageSource& source, const std::optional<FileInfo>& header) {
  if (header) return {.layout = header->layout, .orientation = {header->orientation}};
  return {.layout = *source.raw, .rows = source.bytes, .stride_bytes = source.stride_bytes};
}

Fill FillFor(const FillSpec& colour, const ImageLayout& layout) {
  const uint32_t luma = (299 * colour.red + 587 * colour.green + 114 * colour.blue + 500) / 1000;
  std::array<uint32_t, 4> levels = {colour.red, colour.green, colour.blue, 255};
  if (layout.blue_first()) std::swap(levels[0], levels[2]);
  if (layout.channels() <= 2) levels = {luma, 255};
  Fill fill;
  std::ranges::transform(levels, fill.samples.begin(), [&](uint32_t level) {
    return level * (layout.sample_bytes == 1 ? 1 : 257);
  });
  return fill;
}

void SetEffect(const BlurSpec& spec, BlurWork& work) {
  const ImageLayout& layout = work.image.layout;
  if (const auto* gaussian = std::get_if<Window::Gaussian>(&spec.effect)) {
    work.effect = GaussianWindow(gaussian->x, gaussian->y, layout.sample_bytes, spec.border);
  } else if (const auto* box = std::get_if<BoxSpec>(&spec.effect)) {
    work.effect = BoxWindow(box->size_x, box->size_y, spec.border);
  } else if (const auto* pixelate = std::get_if<Pixelate>(&spec.effect)) {
    work.effect = *pixelate;
  } else if (const auto* fill = std::get_if<FillSpec>(&spec.effect)) {
    work.effect = FillFor(*fill, layout);
  }
  work.weigh_by_alpha = layout.has_alpha() && !spec.independent_alpha;
  if (auto* window = std::get_if<Window>(&work.effect)) {
    window->filter.opaque_border = work.weigh_by_alpha;
  }
}

absl::StatusOr<Picture> PlaceMask(const BlurSpec& spec, const BlurHeaders& headers,
                                  const Picture& image) {
  Picture mask = PictureOf(*spec.mask, headers.mask);
  if (mask.layout.format != PixelFormat::kGray || mask.layout.sample_bytes != 1) {
    return Invalid("mask must be 8-bit grey without alpha, but has ", mask.layout.channels(),
                   " channels of ", 8 * mask.layout.sample_bytes, " bits");
  }
  if (spec.stored_coordinates) mask.orientation = image.orientation;
  const Orientation as_given = spec.stored_coordinates ? Orientation{} : mask.orientation;
  const Extent given = as_given.Upright(mask.size());
  const Extent wanted =
      spec.stored_coordinates ? image.size() : image.orientation.Upright(image.size());
  if (given == wanted) return mask;
  return Invalid("mask is ", ShapeName(given), ", but the ",
                 spec.stored_coordinates ? "stored" : "upright", " image is ", ShapeName(wanted));
}

// Clips the regions, turns them upright, and scales them outward.
absl::StatusOr<std::vector<Rect>> PlaceRegions(const BlurSpec& spec, const BlurWork& work) {
  const Extent upright = work.image.orientation.Upright(work.image.size());
  const Extent frame = spec.stored_coordinates ? work.image.size() : upright;
  const auto clip = [](int64_t at, int length) {
    return static_cast<int>(std::clamp<int64_t>(at, 0, length));
  };
  const auto scale = [](int& at, int& length, int64_t from, int64_t to) {
    const auto end = static_cast<int>(CeilDiv((at + length) * to, from));
    at = static_cast<int>(at * to / from);
    length = end - at;
  };
  std::vector<Rect> rects;
  for (const Region& region : *spec.regions) {
    Rect rect = {clip(region.x, frame.width), clip(region.y, frame.height)};
    rect.width = clip(region.x + region.width, frame.width) - rect.x;
    rect.height = clip(region.y + region.height, frame.height) - rect.y;
    if (rect.width == 0 || rect.height == 0) {
      return Invalid("regions.rects[", rects.size(), "] lies wholly outside the ",
                     spec.stored_coordinates ? "stored" : "upright", " image of ",
                     ShapeName(frame));
    }
    if (spec.stored_coordinates) rect = work.image.orientation.ToUpright(rect, frame);
    scale(rect.x, rect.width, upright.width, work.size.width);
    scale(rect.y, rect.height, upright.height, work.size.height);
    rects.push_back(rect);
  }
  return rects;
}

std::optional<EncodeOptions> ChooseOutput(const BlurSpec& spec,
                                          const std::optional<FileInfo>& header) {
  if (spec.raw_output || (!spec.output_format && !header)) return std::nullopt;
  EncodeOptions options;
  if (header) {
    if (header->format == FileFormat::kJpeg || header->format == FileFormat::kWebp) {
      options.format = header->format;
    }
    options.lossless_webp = header->lossless_webp && !spec.quality;
    options.icc_profile = header->icc_profile;
  }
  options.format = spec.output_format.value_or(options.format);
  options.quality = spec.quality.value_or(options.quality);
  return options;
}

int64_t PitchedBytes(const ImageLayout& layout) {
  return PitchBytes(layout.row_bytes()) * layout.height;
}

// A back end's copies of a picture: as stored, upright and resized.
int64_t CopiesBytes(const Picture& picture, Extent size) {
  const Extent upright = picture.orientation.Upright(picture.size());
  return PitchedBytes(picture.layout) +
         (picture.orientation.exif == 1 ? 0 : PitchedBytes(WithSize(picture.layout, upright))) +
         (upright == size ? 0 : PitchedBytes(WithSize(picture.layout, size)));
}

// Decoding, computing and encoding each give their memory back. The payload counts throughout, as
// raw pixels are read from it until the result is whole.
int64_t MemoryBytes(const BlurSpec& spec, const BlurHeaders& headers, const BlurPlan& plan) {
  const BlurWork& work = plan.work;
  const ImageLayout result = WithSize(work.image.layout, work.size);
  int64_t files = 0, decoded = 0, decode_scratch = 0;
  const auto add_source = [&](const ImageSource& source, const std::optional<FileInfo>& header) {
    files += static_cast<int64_t>(source.bytes.size());
    if (!header) return;
    files +=
        std::ssize(header->icc_profile) + (header->plain_jpeg ? header->jpeg_picture_bytes : 0);
    decoded += header->layout.size_bytes();
    decode_scratch = std::max(decode_scratch, header->decode_scratch_bytes);
  };
  add_source(spec.image, headers.image);
  int64_t compute = CopiesBytes(work.image, work.size) + PitchedBytes(result);
  if (spec.mask) {
    add_source(*spec.mask, headers.mask);
    compute += CopiesBytes(*work.mask, work.size);
  }
  if (spec.regions) compute += result.pixels() / 2;
  if (const auto* window = std::get_if<Window>(&work.effect)) {
    const bool one_pass =
        result.sample_bytes == 1 && !work.weigh_by_alpha && !work.mask && work.variant.empty() &&
        std::max(window->filter.x.radius(), window->filter.y.radius()) <= kSharedMaxRadius;
    if (!one_pass)
      compute += std::min(kMaxBlurScratchBytes, 8 * (result.channels() + 1) * result.pixels());
  }
  const int64_t encode =
      result.size_bytes() + (plan.encode ? EncodeScratchBytes(result, *plan.encode) : 0);
  return files + std::max({decoded + decode_scratch, decoded + compute, encode});
}

}  // namespace

Extent FitWithin(Extent size, Extent bound) {
  if (size.width <= bound.width && size.height <= bound.height) return size;
  const auto scaled = [](int64_t side, int64_t to, int64_t from) {
    return std::max(static_cast<int>(RoundedQuotient(2 * side * to, 2 * from)), 1);
  };
  if (int64_t{bound.width} * size.height <= int64_t{bound.height} * size.width) {
    return {bound.width, scaled(size.height, bound.width, size.width)};
  }
  return {scaled(size.width, bound.height, size.height), bound.height};
}

absl::StatusOr<BlurPlan> MakeBlurPlan(const BlurSpec& spec, const BlurHeaders& headers,
                                      const Limits& limits) {
  BlurPlan plan;
  BlurWork& work = plan.work;
  work.image = PictureOf(spec.image, headers.image);
  work.size = FitWithin(work.image.orientation.Upright(work.image.size()), spec.max_size);
  work.variant = spec.variant;
  SetEffect(spec, work);
  if (spec.mask) {
    ASSIGN_OR_RETURN(work.mask, PlaceMask(spec, headers, work.image));
  }
  if (spec.regions) {
    ASSIGN_OR_RETURN(plan.regions, PlaceRegions(spec, work));
  }
  plan.encode = ChooseOutput(spec, headers.image);
  const ImageLayout result = WithSize(work.image.layout, work.size);
  RETURN_IF_ERROR(plan.encode ? CheckEncodable(result, plan.encode->format)
                              : CheckResultSize(result.size_bytes(), limits));
  plan.memory_bytes = MemoryBytes(spec, headers, plan);
  return plan;
}

}  // namespace gridfill
