// Reads WebP, through libwebp.

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>

#include <string>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/codec/rows.h"
#include "server/formats/webp/decode.h"
#include "server/formats/webp/encode.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kWebp;

// The result points into the file.
std::string_view FindChunk(const WebPDemuxer* demuxer, const char* name) {
  WebPChunkIterator found;
  if (!WebPDemuxGetChunk(demuxer, name, 1, &found)) return {};
  const Handle<WebPChunkIterator, WebPDemuxReleaseChunkIterator> owner(&found);
  return View(found.chunk.bytes, found.chunk.size);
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
  if (code != VP8_STATUS_OK) return WebpDecodeFailure(code);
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
  if (!features.has_animation && !lossless && !layout.has_alpha()) info.details = PlanarWebp();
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
  const bool animated = Slice(file, 12, 4) == "VP8X" && (Byte(file, 20) & ANIMATION_FLAG) != 0;
  return (animated ? DecodeAnimation : DecodeStillWebp)(file, info, pixels, should_stop);
}

// The lossless coder, which also codes alpha, asks only between its passes over a frame.
bool IsSlowToStop(const ImageLayout& layout, const EncodeOptions& options) {
  const bool lossless = options.lossless || options.palette_file || layout.has_alpha();
  return lossless && layout.pixels() > (options.small ? 4'000'000 : 16'000'000);
}

constexpr Encoder kEncoder = {.max_side = WEBP_MAX_DIMENSION,
                              .needs = WebpEncodingNeeds,
                              .encode = EncodeWebp,
                              .default_quality = 80,
                              .holds_lossless = true,
                              .is_slow_to_stop = IsSlowToStop};

}  // namespace

const Codec kWebpCodec = {.name = "WebP",
                          .recognizes = IsWebp,
                          .probe = ProbeWebp,
                          .decode = DecodeWebp,
                          .decode_ns_per_pixel = 15,
                          .encoder = &kEncoder,
                          .read_metadata = ReadWebpMetadata};

}  // namespace gridfill::codec
