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
#include "server/codec/frames.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"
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
  config.lossless = options.lossless;
  config.exact = options.lossless;  // Keeps the colour under alpha 0.
  const int lossless_effort = options.small ? 75 : 0;
  config.quality = options.lossless ? lossless_effort : options.quality;
  // The headers of all lossy blocks must fit 512 KiB, and the fastest methods do not ration them.
  constexpr int64_t kSafePixels = 16'000'000;
  if (!options.lossless && layout.pixels() > kSafePixels) {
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

// The demuxer takes memory for every chunk, of which a real file has a handful beside its frames.
absl::Status CheckChunkCounts(std::string_view file) {
  constexpr int kMaxChunks = 1000;
  constexpr int kMaxListedFrames = 100'000;  // first_frame needs only one, but all are listed
  constexpr size_t kFrameHeaderBytes = 24;
  int chunks = 0;
  int frames = 0;
  for (size_t at = 12; at < Little32(file, 4);) {
    // A frame holds its own picture and alpha, as chunks.
    const bool frame = Slice(file, at, 4) == "ANMF";
    at += frame ? kFrameHeaderBytes : (size_t{Little32(file, at + 4)} + 9) / 2 * 2;
    ++(frame ? frames : chunks);
    if (frames > kMaxListedFrames)
      return Invalid("the animated WebP has more frames than the limit of ", kMaxFrames);
    if (chunks > kMaxChunks + 2 * frames)
      return Invalid("the WebP has more chunks than the limit of ", kMaxChunks);
  }
  return absl::OkStatus();
}

constexpr int kLosslessFormat = 2;

void ReadAnimation(const WebPDemuxer* demuxer, FileInfo& info) {
  WebPIterator frame;
  if (!WebPDemuxGetFrame(demuxer, 1, &frame)) return;
  const Handle<WebPIterator, WebPDemuxReleaseIterator> owner(&frame);
  bool shows_canvas = Extent{frame.width, frame.height} != info.layout.size();
  info.lossless = true;
  do {
    WebPBitstreamFeatures features = {};
    WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
    info.lossless &= features.format == kLosslessFormat;
    shows_canvas |= frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND || frame.has_alpha;
    info.animation.durations_ms.push_back(frame.duration);
  } while (frame.frame_num <= kMaxFrames && WebPDemuxNextFrame(&frame));
  info.animation.plays = static_cast<int>(WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT));
  if (shows_canvas) info.layout.format = PixelFormat::kRgba;
  // Two canvases, and the most that a still takes.
  info.decode_scratch_bytes += 14 * info.layout.pixels();
}

absl::Status DecodeAnimation(std::string_view file, const FileInfo& info, uint8_t* pixels,
                             ShouldStop should_stop) {
  const WebPData data = {Unsigned(file), file.size()};
  const Handle<WebPAnimDecoder, WebPAnimDecoderDelete> decoder(WebPAnimDecoderNew(&data, nullptr));
  const ImageLayout& layout = info.layout;
  const ImageLayout canvas = {layout.width, layout.height, PixelFormat::kRgba};
  for (int i = 0; i < info.animation.frames(); ++i) {
    if (should_stop()) return Stopped();
    uint8_t* frame = nullptr;
    int end_ms = 0;
    if (decoder == nullptr || !WebPAnimDecoderGetNext(decoder.get(), &frame, &end_ms))
      return Damaged(kFormat, "a frame is not valid");
    for (int y = 0; y < layout.height; ++y, pixels += layout.row_bytes()) {
      ConvertRow(canvas, frame + y * canvas.row_bytes(), layout.format, pixels);
    }
  }
  return absl::OkStatus();
}

bool IsWebp(std::string_view start) {
  return start.starts_with("RIFF") && Slice(start, 8, 4) == "WEBP";
}

absl::StatusOr<FileInfo> ProbeWebp(std::string_view file, int64_t max_pixels) {
  WebPBitstreamFeatures features;
  // The extended header's canvas comes first, as libwebp calls a huge one a mere error.
  if (Slice(file, 12, 4) == "VP8X") {
    RETURN_IF_ERROR(CheckSize(kFormat, (Little32(file, 24) & 0xFFFFFF) + 1,
                              (Little32(file, 27) & 0xFFFFFF) + 1, max_pixels));
  }
  const VP8StatusCode code = WebPGetFeatures(Unsigned(file), file.size(), &features);
  if (code != VP8_STATUS_OK) return DecodeFailure(code);
  RETURN_IF_ERROR(CheckSize(kFormat, features.width, features.height, max_pixels));
  if (size_t{Little32(file, 4)} + 8 > file.size()) return CutShort(kFormat);

  RETURN_IF_ERROR(CheckChunkCounts(file));
  const WebPData data = {Unsigned(file), file.size()};
  const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(WebPDemux(&data));
  if (demuxer == nullptr) return Damaged(kFormat, "its chunks are not valid");

  const ImageLayout layout = {.width = features.width,
                              .height = features.height,
                              .format = FormatOf(true, features.has_alpha)};
  const bool lossless = features.format == kLosslessFormat;
  // Lossless pixels are held whole, and so is a lossy picture's alpha, which is coded like them.
  const int held_bytes_per_pixel = lossless ? 5 : layout.has_alpha() ? 6 : 0;
  FileInfo info = {
      .format = kFormat,
      .layout = layout,
      .icc_profile = std::string(ProfileFor(layout, FindChunk(demuxer.get(), "ICCP"))),
      .lossless = lossless,
      .decode_scratch_bytes = kMiB + 128 * layout.width + held_bytes_per_pixel * layout.pixels()};
  if (features.has_animation) ReadAnimation(demuxer.get(), info);
  ApplyExif(FindChunk(demuxer.get(), "EXIF"), info);
  return info;
}

Metadata ReadWebpMetadata(std::string_view file) {
  const WebPData data = {Unsigned(file), file.size()};
  const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(Allocated(WebPDemux(&data)));
  return {std::string(FindChunk(demuxer.get(), "EXIF")),
          std::string(FindChunk(demuxer.get(), "XMP "))};
}

absl::Status DecodeWebp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  if (Slice(file, 12, 4) == "VP8X" && (Byte(file, 20) & ANIMATION_FLAG) != 0) {
    return DecodeAnimation(file, info, pixels, should_stop);
  }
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

bool Import(const ImageLayout& layout, const uint8_t* pixels, int64_t stride_bytes,
            WebPPicture& picture) {
  picture.use_argb = 1;
  if (!WebPPictureAlloc(&picture)) return false;
  for (int y = 0; y < layout.height; ++y) {
    ConvertRow(layout, pixels + y * stride_bytes, PixelFormat::kBgra,
               reinterpret_cast<uint8_t*>(picture.argb + int64_t{y} * picture.argb_stride));
  }
  return true;
}

absl::StatusOr<std::string> EncodeStill(const ImageLayout& layout, const uint8_t* pixels,
                                        int64_t stride_bytes, const EncodeOptions& options,
                                        ShouldStop should_stop) {
  WebPPicture picture;
  if (!WebPPictureInit(&picture)) return absl::InternalError("libwebp has the wrong version");
  Handle<WebPPicture, WebPPictureFree> picture_owner(&picture);
  picture.width = layout.width;
  picture.height = layout.height;
  if (!Import(layout, pixels, stride_bytes, picture)) {
    return EncodeFailure(picture);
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
  return std::string(View(output.mem, output.size));
}

// WebPAnimEncoder would merge equal frames, and encode each of the others several times.
absl::StatusOr<std::string> EncodeAnimation(const ImageLayout& layout, const uint8_t* pixels,
                                            const EncodeOptions& options, ShouldStop should_stop) {
  constexpr int kMaxDurationMs = (1 << 24) - 1;
  const Animation& animation = options.animation;
  const Handle<WebPMux, WebPMuxDelete> mux(Allocated(WebPMuxNew()));
  const WebPMuxAnimParams params = {.loop_count = std::min(animation.plays, 0xFFFF)};
  bool good = WebPMuxSetAnimationParams(mux.get(), &params) == WEBP_MUX_OK;
  for (int i = 0; good && i < animation.frames(); ++i) {
    // A frame can start only at even coordinates.
    const Rect changed = ChangedRect(layout, pixels, i);
    const Rect rect = {changed.x & ~1, changed.y & ~1, changed.width + changed.x % 2,
                       changed.height + changed.y % 2};
    ASSIGN_OR_RETURN(
        const std::string still,
        EncodeStill(layout.WithSize({rect.width, rect.height}), CornerOf(layout, pixels, i, rect),
                    layout.row_bytes(), options, should_stop));
    const WebPMuxFrameInfo frame = {.bitstream = {Unsigned(still), still.size()},
                                    .x_offset = rect.x,
                                    .y_offset = rect.y,
                                    .duration = std::min(animation.durations_ms[i], kMaxDurationMs),
                                    .id = WEBP_CHUNK_ANMF,
                                    .dispose_method = WEBP_MUX_DISPOSE_NONE,
                                    .blend_method = WEBP_MUX_NO_BLEND};
    good = WebPMuxPushFrame(mux.get(), &frame, /*copy_data=*/1) == WEBP_MUX_OK;
  }
  WebPData joined = {};
  const Handle<WebPData, WebPDataClear> owner(&joined);
  if (!good || WebPMuxAssemble(mux.get(), &joined) != WEBP_MUX_OK)
    return absl::InternalError("could not join the frames of a WebP");
  return std::string(View(joined.bytes, joined.size));
}

absl::StatusOr<absl::Cord> EncodeWebp(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  ASSIGN_OR_RETURN(const std::string bare,
                   options.animation.frames() == 1
                       ? EncodeStill(layout, pixels, layout.row_bytes(), options, should_stop)
                       : EncodeAnimation(layout, pixels, options, should_stop));
  // WebP has no grey pixels, and viewers ignore a grey profile on RGB ones.
  const std::string profile = layout.channels() < 3 ? RgbProfileFromGray(options.icc_profile)
                                                    : std::string(options.icc_profile);
  return WithChunks(bare, profile, options.metadata);
}

Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const bool dense = options.lossless || layout.has_alpha();
  // An animation's bytes are held three times while they are joined.
  const int64_t joining = (dense ? 12 : 4) * (options.animation.frames() - 1);
  return {.host_bytes = layout.pixels() * ((dense ? 64 : 32) * (options.small ? 2 : 1) + joining),
          .cost_ns =
              layout.pixels() * options.animation.frames() * (dense && options.small ? 600 : 150)};
}

constexpr Encoder kEncoder = {WEBP_MAX_DIMENSION, EncodingNeeds, EncodeWebp};

}  // namespace

const Codec kWebpCodec = {.name = "WebP",
                          .recognizes = IsWebp,
                          .probe = ProbeWebp,
                          .decode = DecodeWebp,
                          .decode_ns_per_pixel = 15,
                          .encoder = &kEncoder,
                          .read_metadata = ReadWebpMetadata};

}  // namespace gridfill::codec
