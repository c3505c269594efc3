#include "server/formats/gif/encode.h"

#include <gif_lib.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "server/base/status.h"
#include "server/codec/cord_sink.h"
#include "server/codec/formats.h"
#include "server/codec/frames.h"
#include "server/codec/handle.h"
#include "server/codec/rows.h"
#include "server/formats/gif/quantize.h"

namespace gridfill::codec {
namespace {

void Close(GifFileType* gif) { EGifCloseFile(gif, nullptr); }

bool WriteApplication(GifFileType* gif, std::string_view name, std::string_view body) {
  const auto put = [gif](std::string_view block) {
    return EGifPutExtensionBlock(gif, static_cast<int>(block.size()), block.data()) == GIF_OK;
  };
  bool good = EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) == GIF_OK && put(name);
  for (size_t at = 0; good && at < body.size(); at += 255) good = put(body.substr(at, 255));
  return good && EGifPutExtensionTrailer(gif) == GIF_OK;
}

bool WriteHeader(GifFileType* gif, Extent size, const Animation& animation) {
  EGifSetGifVersion(gif, /*gif89=*/true);
  if (EGifPutScreenDesc(gif, size.width, size.height, 8, 0, nullptr) != GIF_OK) return false;
  if (animation.frames() == 1 || animation.plays == 1) return true;
  const int repeats = std::clamp(animation.plays - 1, 0, 0xFFFF);
  const uint8_t body[] = {1, static_cast<uint8_t>(repeats), static_cast<uint8_t>(repeats >> 8)};
  return WriteApplication(gif, kGifLoopName, View(body, sizeof body));
}

bool WriteFrame(GifFileType* gif, Rect rect, Quantized frame, int duration_ms, bool clears) {
  const GraphicsControlBlock control = {
      .DisposalMode = clears ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
      .DelayTime = std::min(duration_ms / 10 + (duration_ms % 10 >= 5), 0xFFFF),
      .TransparentColor = frame.transparent_index};
  GifByteType extension[4];
  EGifGCBToExtension(&control, extension);
  GifColorType colors[256] = {};
  for (int i = 0; const auto& [red, green, blue] : frame.palette) colors[i++] = {red, green, blue};
  const int count = static_cast<int>(std::bit_ceil(std::max<size_t>(frame.palette.size(), 2)));
  const ColorMapObject map = {
      .ColorCount = count, .BitsPerPixel = GifBitSize(count), .Colors = colors};
  bool good =
      EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof extension, extension) == GIF_OK &&
      EGifPutImageDesc(gif, rect.x, rect.y, rect.width, rect.height, false, &map) == GIF_OK;
  for (int64_t y = 0; good && y < rect.height; ++y) {
    good = EGifPutLine(gif, &frame.indices[y * rect.width], rect.width) == GIF_OK;
  }
  return good;
}

bool HasHoles(const ImageLayout& layout, const uint8_t* pixels, int frames) {
  if (!layout.has_alpha()) return false;
  // A pixel's last byte is the high one of its alpha.
  for (int64_t i = 1; i <= layout.pixels() * frames; ++i) {
    if (pixels[i * layout.pixel_bytes() - 1] < kLeastOpaqueAlpha) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<absl::Cord> EncodeGif(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop) {
  const auto write = [](GifFileType* gif, const GifByteType* data, int size_bytes) {
    static_cast<CordSink*>(gif->UserData)->Append(data, size_bytes);
    return size_bytes;
  };
  CordSink sink;
  Handle<GifFileType, Close> gif(Allocated(EGifOpen(&sink, write, nullptr)));
  const Animation& animation = options.animation;
  bool good = WriteHeader(gif.get(), layout.size(), animation);
  // A frame cannot make a hole in the one before it, so with holes each is whole and then cleared.
  const bool holes = HasHoles(layout, pixels, animation.frames());
  for (int i = 0; good && i < animation.frames(); ++i) {
    if (should_stop()) return Stopped();
    const Rect rect = ChangedRect(layout, pixels, holes ? 0 : i);
    std::vector<Rgba> colors(rect.area());
    for (int64_t y = 0; y < rect.height; ++y) {
      ConvertRow(layout.WithSize({rect.width, 1}),
                 CornerOf(layout, pixels, i, rect) + y * layout.row_bytes(), PixelFormat::kRgba,
                 reinterpret_cast<uint8_t*>(&colors[y * rect.width]));
    }
    good = WriteFrame(gif.get(), rect, Quantize(colors, holes),
                      animation.frames() > 1 ? animation.durations_ms[i] : 0, holes);
  }
  if (!good) return absl::InternalError(absl::StrCat("could not encode a GIF: ", gif->Error));
  gif.reset();  // which writes the trailer
  return std::move(sink).Finish();
}

}  // namespace gridfill::codec
