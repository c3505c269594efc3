#include "server/formats/webp/encode.h"

#include <webp/decode.h>
#include <webp/encode.h>

#include <cstring>
#include <new>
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
    config.method = options.small ? 4 : 0;
    config.quality = options.small ? 75 : 0;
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

// `fill` sets the pixels of a picture that has ARGB, or else planes of YUVA.
absl::StatusOr<WebpFrame> EncodeFrame(Rect rect, const WebPConfig& config, bool argb,
                                      absl::FunctionRef<void(WebPPicture&)> fill,
                                      ShouldStop should_stop) {
  WebPPicture picture;
  if (!WebPPictureInit(&picture)) return absl::InternalError("libwebp has the wrong version");
  Handle<WebPPicture, WebPPictureFree> picture_owner(&picture);
  picture.width = rect.width;
  picture.height = rect.height;
  picture.use_argb = argb;
  picture.colorspace = argb ? WEBP_YUV420 : WEBP_YUV420A;
  if (!WebPPictureAlloc(&picture)) return EncodeFailure(picture);
  fill(picture);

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

}  // namespace

// WebPAnimEncoder would merge equal frames, and encode each of the others several times.
absl::StatusOr<absl::Cord> EncodeWebp(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  std::vector<WebpFrame> frames;
  for (int i = 0; i < options.animation.frames(); ++i) {
    const Rect changed = ChangedRect(layout, pixels, i);
    const Rect rect = {changed.x & ~1, changed.y & ~1, changed.width + changed.x % 2,
                       changed.height + changed.y % 2};
    const Extent size = {rect.width, rect.height};
    const auto fill = [&](WebPPicture& picture) {
      for (int y = 0; y < rect.height; ++y) {
        ConvertRow(layout.WithSize(size),
                   CornerOf(layout, pixels, i, rect) + y * layout.row_bytes(), PixelFormat::kBgra,
                   reinterpret_cast<uint8_t*>(picture.argb + int64_t{y} * picture.argb_stride));
      }
    };
    ASSIGN_OR_RETURN(frames.emplace_back(),
                     EncodeFrame(rect, ConfigFor(size, options, layout.has_alpha()), /*argb=*/true,
                                 fill, should_stop));
  }
  return JoinWebp(layout, frames, options);
}

Needs WebpEncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const bool dense = options.lossless || layout.has_alpha();
  const int frames = options.animation.frames();
  const int64_t working = options.lossless && options.small ? 128 : dense ? 64 : 40;
  return {.host_bytes = layout.pixels() * (working + (dense ? 5 : 2) * frames),
          .cost_ns = layout.pixels() * frames * (dense ? 200 : 100) * (options.small ? 3 : 1)};
}

// libwebp codes alpha only beside a picture, so it gets a flat one, which takes little time.
absl::StatusOr<absl::Cord> EncodeWebpAlpha(Extent size, const uint8_t* alpha,
                                           ShouldStop should_stop) {
  const auto fill = [&](WebPPicture& p) {
    std::memset(p.y, 128, int64_t{p.y_stride} * p.height);
    for (uint8_t* chroma : {p.u, p.v})
      std::memset(chroma, 128, int64_t{p.uv_stride} * CeilDiv(p.height, 2));
    for (int64_t y = 0; y < p.height; ++y)
      std::memcpy(p.a + y * p.a_stride, alpha + y * p.width, p.width);
  };
  WebPConfig config = ConfigFor(size, {.quality = 1}, /*has_alpha=*/true);
  config.segments = config.exact = 1;
  config.filter_strength = config.sns_strength = 0;
  ASSIGN_OR_RETURN(WebpFrame frame, EncodeFrame({0, 0, size.width, size.height}, config,
                                                /*argb=*/false, fill, should_stop));
  return std::move(frame.alpha);
}

Needs WebpAlphaNeeds(Extent size, int frames) {
  const int64_t pixels = int64_t{size.width} * size.height;
  return {.host_bytes = 2 * kMiB + pixels * (48 + frames), .cost_ns = 100 * pixels * frames};
}

}  // namespace gridfill::codec
