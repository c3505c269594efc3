#include "server/formats/webp/encode.h"

#include <webp/decode.h>
#include <webp/encode.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/frames.h"
#include "server/codec/handle.h"
#include "server/codec/rows.h"
#include "server/formats/webp/container.h"

namespace gridfill::codec {
namespace {

WebPConfig ConfigFor(Extent size, const EncodeOptions& options, bool has_alpha) {
  WebPConfig config;
  if (!WebPConfigInit(&config)) return {};  // which WebPEncode then refuses
  if (options.lossless) {
    config.lossless = config.exact = 1;  // `exact` keeps the colour under alpha 0
    // The quickest method finds few repeats, and an animation is mostly those.
    const bool searches = options.palette_file || options.animation.frames() > 1;
    config.method = options.small ? 4 : searches ? 2 : 0;
    config.quality = options.small ? 75 : searches ? 25 : 0;
    return config;
  }
  // At 6, alpha takes seconds.
  config.method = !options.small ? 4 : has_alpha ? 5 : 6;
  config.quality = static_cast<float>(options.quality);
  // The headers of all blocks must fit 512 KiB.
  constexpr int64_t kSafePixels = 16'000'000;
  if (int64_t{size.width} * size.height > kSafePixels) {
    config.segments = 1;
    config.partition_limit = 100;
  }
  return config;
}

absl::Status EncodeFailure(const WebPPicture& picture) {
  switch (picture.error_code) {
    case VP8_ENC_ERROR_USER_ABORT:
      return Stopped();
    case VP8_ENC_ERROR_OUT_OF_MEMORY:
    case VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY:
    case VP8_ENC_ERROR_BAD_WRITE:
      throw std::bad_alloc();
    case VP8_ENC_ERROR_PARTITION0_OVERFLOW:
    case VP8_ENC_ERROR_PARTITION_OVERFLOW:
      return Invalid("the result has more detail than the limit of lossy WebP at this size: ",
                     "lower output.quality, resize, or ask for JPEG or PNG");
    default:
      return absl::InternalError(absl::StrCat("could not encode a WebP: ", picture.error_code));
  }
}

// `fill(y, row)` sets one row of the rectangle, as ARGB words.
absl::StatusOr<WebpFrame> EncodeFrame(Rect rect, const WebPConfig& config,
                                      absl::FunctionRef<void(int, uint32_t*)> fill,
                                      ShouldStop should_stop) {
  WebPPicture picture;
  if (!WebPPictureInit(&picture)) return absl::InternalError("libwebp has the wrong version");
  Handle<WebPPicture, WebPPictureFree> picture_owner(&picture);
  picture.width = rect.width;
  picture.height = rect.height;
  picture.use_argb = 1;
  if (!WebPPictureAlloc(&picture)) return EncodeFailure(picture);
  for (int y = 0; y < rect.height; ++y) fill(y, picture.argb + int64_t{y} * picture.argb_stride);

  WebPMemoryWriter output;
  WebPMemoryWriterInit(&output);
  const Handle<WebPMemoryWriter, WebPMemoryWriterClear> output_owner(&output);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &output;
  picture.user_data = &should_stop;
  picture.progress_hook = [](int, const WebPPicture* encoding) -> int {
    return !(*static_cast<ShouldStop*>(encoding->user_data))();
  };
  if (!WebPEncode(&config, &picture)) return EncodeFailure(picture);
  picture_owner.reset();

  WebPBitstreamFeatures features = {};
  WebPGetFeatures(output.mem, output.size, &features);
  WebpFrame frame = {.rect = rect, .translucent = features.has_alpha != 0};
  for (std::string_view rest = Slice(View(output.mem, output.size), 12); !rest.empty();) {
    const std::string_view body = Slice(rest, 8, Little32(rest, 4));
    (rest.starts_with("ALPH") ? frame.alpha : frame.picture) = body;  // the picture comes last
    rest = Slice(rest, 8 + body.size() + body.size() % 2);
  }
  return frame;
}

absl::StatusOr<WebpFrame> EncodeChanges(const ImageLayout& layout, const uint8_t* pixels, int index,
                                        const EncodeOptions& options, ShouldStop should_stop) {
  const int margin = options.lossless ? 0 : FramePair::kBleedPixels;
  const Rect changed = Widened(ChangedRect(layout, pixels, index), {margin, margin}, layout.size());
  const Rect rect = {changed.x & ~1, changed.y & ~1, changed.width + changed.x % 2,
                     changed.height + changed.y % 2};
  const Extent size = {rect.width, rect.height};
  const auto whole_row = [&](int y, uint32_t* row) {
    ConvertRow(layout.WithSize(size),
               CornerOf(layout, pixels, index, rect) + y * layout.row_bytes(), PixelFormat::kBgra,
               reinterpret_cast<uint8_t*>(row));
  };
  const WebPConfig config = ConfigFor(size, options, layout.has_alpha() || index > 0);
  if (index == 0 || !CanBlend(PairAt(layout, pixels, index), rect))
    return EncodeFrame(rect, config, whole_row, should_stop);

  const auto changes_in_row = [&, pair = PairAt(layout, pixels, index)](int y, uint32_t* row) {
    whole_row(y, row);
    for (int x = 0; x < rect.width; ++x) {
      if (options.lossless && !pair.Differs(rect.x + x, rect.y + y)) row[x] = 0;
      if (!options.lossless && !pair.IsRedrawn(rect.x + x, rect.y + y)) row[x] &= 0xFFFFFF;
    }
  };
  ASSIGN_OR_RETURN(WebpFrame laid_over, EncodeFrame(rect, config, changes_in_row, should_stop));
  laid_over.blends = true;
  if (!options.lossless || !laid_over.translucent) return laid_over;
  // Both give the same picture, and scattered changes may cost more than the whole rectangle.
  ASSIGN_OR_RETURN(WebpFrame whole, EncodeFrame(rect, config, whole_row, should_stop));
  return whole.picture.size() < laid_over.picture.size() ? whole : laid_over;
}

// WebPAnimEncoder would merge equal frames, and let a still backdrop flicker.
absl::StatusOr<absl::Cord> EncodeFrames(const ImageLayout& layout, const uint8_t* pixels,
                                        const EncodeOptions& options, ShouldStop should_stop) {
  std::vector<WebpFrame> frames;
  for (int i = 0; i < options.animation.frames(); ++i) {
    ASSIGN_OR_RETURN(frames.emplace_back(), EncodeChanges(layout, pixels, i, options, should_stop));
  }
  return JoinWebp(layout, frames, options);
}

// A lossless WebP of what a GIF would show. It has the same palettes, and a better coder.
absl::StatusOr<absl::Cord> EncodeLikeGif(const ImageLayout& layout, const uint8_t* pixels,
                                         EncodeOptions options, ShouldStop should_stop) {
  const int frames = options.animation.frames();
  // At this pace, no frame is left out.
  const EncodeOptions as_gif = {.format = FileFormat::kGif,
                                .animation = {std::vector(frames, 100)}};
  ASSIGN_OR_RETURN(absl::Cord gif, Encode(layout, pixels, as_gif, should_stop));
  ASSIGN_OR_RETURN(const FileInfo info, Probe(gif.Flatten(), INT64_MAX));
  const HostBuffer shown(info.layout.size_bytes() * frames);
  RETURN_IF_ERROR(Decode(gif.Flatten(), info, shown.data(), should_stop));
  options.lossless = true;
  return EncodeFrames(info.layout, shown.data(), options, should_stop);
}

}  // namespace

absl::StatusOr<absl::Cord> EncodeWebp(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  ASSIGN_OR_RETURN(absl::Cord usual, EncodeFrames(layout, pixels, options, should_stop));
  if (options.lossless || !options.palette_file) return usual;
  const double gif_bytes =
      options.palette_file->bytes_per_pixel * static_cast<double>(layout.pixels());
  if (static_cast<double>(usual.size()) <= gif_bytes / 2) return usual;
  ASSIGN_OR_RETURN(absl::Cord like_gif, EncodeLikeGif(layout, pixels, options, should_stop));
  return like_gif.size() <= usual.size() ? like_gif : usual;
}

Needs WebpEncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const int frames = options.animation.frames();
  const bool lossless = options.lossless || options.palette_file;
  const bool dense = lossless || layout.has_alpha() || frames > 1;
  // With alpha or without loss, these also cover a child process's copy of the pixels.
  const int64_t working = lossless && (options.small || options.palette_file || frames > 1) ? 128
                          : dense                                                           ? 64
                                                                                            : 40;
  Needs needs = {.host_bytes = layout.pixels() * (working + (dense ? 5 : 2) * frames),
                 .cost_ns = layout.pixels() * frames * (dense ? 200 : 100) *
                            (options.small || lossless ? 3 : 1)};
  if (!options.palette_file) return needs;
  needs += EncodeNeeds(layout, {.format = FileFormat::kGif, .animation = options.animation});
  return needs += {.host_bytes = layout.pixels() * frames * 8, .cost_ns = needs.cost_ns};
}

// An ALPH chunk is a lossless picture without its header, with the alpha as its green.
absl::StatusOr<absl::Cord> EncodeWebpAlpha(Extent size, const uint8_t* alpha,
                                           ShouldStop should_stop) {
  constexpr int kHeaderBytes = 5;
  if (std::all_of(alpha, alpha + int64_t{size.width} * size.height, [](int a) { return a == 255; }))
    return absl::Cord();
  const auto fill = [&](int64_t y, uint32_t* row) {
    for (int x = 0; x < size.width; ++x) row[x] = 0xFF000000 | alpha[y * size.width + x] << 8;
  };
  WebPConfig config = ConfigFor(size, {.lossless = true}, /*has_alpha=*/false);
  config.method = 3;
  config.quality = 25;
  ASSIGN_OR_RETURN(WebpFrame frame,
                   EncodeFrame({0, 0, size.width, size.height}, config, fill, should_stop));
  frame.picture.RemovePrefix(kHeaderBytes);
  frame.picture.Prepend("\1");  // compressed, and not filtered
  return std::move(frame.picture);
}

Needs WebpAlphaNeeds(Extent size, int frames) {
  const int64_t pixels = int64_t{size.width} * size.height;
  return {.host_bytes = 2 * kMiB + pixels * (48 + frames), .cost_ns = 100 * pixels * frames};
}

}  // namespace gridfill::codec
