// WebP, through libwebp.

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <new>
#include <string>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/codec/rows.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kWebp;

absl::Status DecodeFailure(VP8StatusCode code) {
  if (code == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (code == VP8_STATUS_NOT_ENOUGH_DATA || code == VP8_STATUS_SUSPENDED) return CutShort(kFormat);
  return Damaged(kFormat, "its bitstream is not valid");
}

// The result points into the file.
std::string_view FindChunk(const WebPDemuxer* demuxer, const char* name) {
  WebPChunkIterator found;
  if (!WebPDemuxGetChunk(demuxer, name, 1, &found)) return {};
  const Handle<WebPChunkIterator, WebPDemuxReleaseChunkIterator> owner(&found);
  return View(found.chunk.bytes, found.chunk.size);
}

WebPConfig ConfigFor(const ImageLayout& layout, const EncodeOptions& options) {
  WebPConfig config;
  if (!WebPConfigInit(&config)) return {};  // Which WebPEncode then refuses.
  config.method = options.small ? 4 : 0;
  config.lossless = options.lossless_webp;
  config.exact = options.lossless_webp;  // Keeps the colour under alpha 0.
  const int lossless_effort = options.small ? 75 : 0;
  config.quality = options.lossless_webp ? lossless_effort : options.quality;
  // The headers of all lossy blocks must fit 512 KiB, and the fastest methods do not ration them.
  constexpr int64_t kSafePixels = 16'000'000;
  if (!options.lossless_webp && layout.pixels() > kSafePixels) {
    config.method = std::max(config.method, 2);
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

absl::StatusOr<absl::Cord> WithChunks(std::string_view webp, std::string_view profile,
                                      const Metadata& metadata) {
  if (profile.empty() && metadata.exif.empty() && metadata.xmp.empty()) return absl::Cord(webp);
  const WebPData picture = {Unsigned(webp), webp.size()};
  const Handle<WebPMux, WebPMuxDelete> mux(Allocated(WebPMuxCreate(&picture, /*copy_data=*/0)));
  const auto add = [&](const char* name, std::string_view body) {
    const WebPData chunk = {Unsigned(body), body.size()};
    return body.empty() || WebPMuxSetChunk(mux.get(), name, &chunk, /*copy_data=*/0) == WEBP_MUX_OK;
  };
  WebPData joined = {};
  const Handle<WebPData, WebPDataClear> owner(&joined);
  if (!add("ICCP", profile) || !add("EXIF", metadata.exif) || !add("XMP ", metadata.xmp) ||
      WebPMuxAssemble(mux.get(), &joined) != WEBP_MUX_OK) {
    return absl::InternalError("could not add metadata to a WebP");
  }
  return absl::Cord(View(joined.bytes, joined.size));
}

bool IsWebp(std::string_view start) {
  return start.starts_with("RIFF") && Slice(start, 8, 4) == "WEBP";
}

absl::StatusOr<FileInfo> ProbeWebp(std::string_view file, int64_t max_pixels) {
  constexpr int kLosslessFormat = 2;
  WebPBitstreamFeatures features;
  // The extended header's canvas comes first, as libwebp calls a huge one a mere error.
  if (Slice(file, 12, 4) == "VP8X") {
    RETURN_IF_ERROR(CheckSize(kFormat, (Little32(file, 24) & 0xFFFFFF) + 1,
                              (Little32(file, 27) & 0xFFFFFF) + 1, max_pixels));
  }
  const VP8StatusCode code = WebPGetFeatures(Unsigned(file), file.size(), &features);
  if (code != VP8_STATUS_OK) return DecodeFailure(code);
  RETURN_IF_ERROR(CheckSize(kFormat, features.width, features.height, max_pixels));
  if (features.has_animation) return Animated(kFormat);
  if (size_t{Little32(file, 4)} + 8 > file.size()) return CutShort(kFormat);

  // The demuxer takes memory for every chunk, of which a real file has a handful.
  constexpr int kMaxChunks = 1000;
  int chunks = 0;
  for (size_t at = 12; at < Little32(file, 4); at += (size_t{Little32(file, at + 4)} + 9) / 2 * 2) {
    if (++chunks > kMaxChunks) {
      return Invalid("the WebP has more chunks than the limit of ", kMaxChunks);
    }
  }
  const WebPData data = {Unsigned(file), file.size()};
  const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(WebPDemux(&data));
  if (demuxer == nullptr) return Damaged(kFormat, "its chunks are not valid");

  const ImageLayout layout = {.width = features.width,
                              .height = features.height,
                              .format = FormatOf(true, features.has_alpha)};
  const bool lossless = features.format == kLosslessFormat;
  // Lossless pixels are held whole, and so is a lossy picture's alpha, which is coded like them.
  const int held_bytes_per_pixel = lossless ? 5 : layout.has_alpha() ? 6 : 0;
  return FileInfo{
      .format = kFormat,
      .layout = layout,
      .orientation = ExifOrientation(FindChunk(demuxer.get(), "EXIF")),
      .icc_profile = std::string(ProfileFor(layout, FindChunk(demuxer.get(), "ICCP"))),
      .lossless_webp = lossless,
      .decode_scratch_bytes = kMiB + 128 * layout.width + held_bytes_per_pixel * layout.pixels()};
}

Metadata ReadWebpMetadata(std::string_view file) {
  const WebPData data = {Unsigned(file), file.size()};
  const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(Allocated(WebPDemux(&data)));
  return {std::string(FindChunk(demuxer.get(), "EXIF")),
          std::string(FindChunk(demuxer.get(), "XMP "))};
}

absl::Status DecodeWebp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  constexpr size_t kBytesPerPoll = kMiB / 4;
  const ImageLayout& layout = info.layout;
  const Handle<WebPIDecoder, WebPIDelete> decoder(
      Allocated(WebPINewRGB(layout.has_alpha() ? MODE_RGBA : MODE_RGB, pixels, layout.size_bytes(),
                            static_cast<int>(layout.row_bytes()))));
  VP8StatusCode code = VP8_STATUS_SUSPENDED;
  for (size_t shown_bytes = 0; code == VP8_STATUS_SUSPENDED && shown_bytes < file.size();) {
    if (should_stop()) return Stopped();
    // The steps grow, because libwebp starts a header afresh each time that it finds it partial.
    shown_bytes = std::min(file.size(), shown_bytes + shown_bytes / 8 + kBytesPerPoll);
    code = WebPIUpdate(decoder.get(), Unsigned(file), shown_bytes);
  }
  if (code != VP8_STATUS_OK) return DecodeFailure(code);
  int rows = 0;
  int width = 0;
  if (WebPIDecGetRGB(decoder.get(), &rows, &width, nullptr, nullptr) == nullptr ||
      rows != layout.height || width != layout.width) {
    return LayoutMismatch(kFormat);
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::Cord> EncodeWebp(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  WebPPicture picture;
  if (!WebPPictureInit(&picture)) return absl::InternalError("libwebp has the wrong version");
  Handle<WebPPicture, WebPPictureFree> picture_owner(&picture);
  picture.use_argb = 1;
  picture.width = layout.width;
  picture.height = layout.height;
  if (!WebPPictureAlloc(&picture)) return EncodeFailure(picture);
  for (int y = 0; y < layout.height; ++y) {
    ConvertRow(layout, pixels + y * layout.row_bytes(), PixelFormat::kBgra,
               reinterpret_cast<uint8_t*>(picture.argb + int64_t{y} * picture.argb_stride));
  }

  WebPMemoryWriter output;
  WebPMemoryWriterInit(&output);
  const Handle<WebPMemoryWriter, WebPMemoryWriterClear> output_owner(&output);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &output;
  picture.user_data = &should_stop;
  picture.progress_hook = [](int, const WebPPicture* encoding) -> int {
    return !(*static_cast<ShouldStop*>(encoding->user_data))();
  };
  const WebPConfig config = ConfigFor(layout, options);
  if (!WebPEncode(&config, &picture)) return EncodeFailure(picture);
  picture_owner.reset();

  // WebP has no grey pixels, and viewers ignore a grey profile on RGB ones.
  const std::string profile = layout.channels() < 3 ? RgbProfileFromGray(options.icc_profile)
                                                    : std::string(options.icc_profile);
  return WithChunks(View(output.mem, output.size), profile, options.metadata);
}

int64_t EncodingBytes(const ImageLayout& layout, const EncodeOptions& options) {
  return layout.pixels() * (options.lossless_webp || layout.has_alpha() ? 32 : 12) *
         (options.small ? 3 : 1);
}

constexpr Encoder kEncoder = {WEBP_MAX_DIMENSION, EncodingBytes, EncodeWebp};

}  // namespace

const Codec kWebpCodec = {.name = "WebP",
                          .recognizes = IsWebp,
                          .probe = ProbeWebp,
                          .decode = DecodeWebp,
                          .encoder = &kEncoder,
                          .read_metadata = ReadWebpMetadata};

}  // namespace gridfill::codec
