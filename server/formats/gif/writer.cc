#include "server/formats/gif/writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

// A table of colours, with room for the index of holes unless it is full.
class ColorMap {
 public:
  explicit ColorMap(std::span<const Rgba> colors) {
    for (int i = 0; const Rgba color : colors) entries_[i++] = {color[0], color[1], color[2]};
    const auto count = static_cast<int>(std::min<size_t>(std::bit_ceil(colors.size() + 1), 256));
    map_ = {.ColorCount = count, .BitsPerPixel = GifBitSize(count), .Colors = entries_};
  }
  const ColorMapObject* get() const { return &map_; }

 private:
  GifColorType entries_[256] = {};
  ColorMapObject map_;
};

}  // namespace

GifWriter::GifWriter(Extent size, std::span<const Rgba> colors, int plays) {
  const auto write = [](GifFileType* gif, const GifByteType* data, int size_bytes) {
    static_cast<CordSink*>(gif->UserData)->Append(data, size_bytes);
    return size_bytes;
  };
  gif_.reset(Allocated(EGifOpen(&sink_, write, nullptr)));
  GifFileType* gif = gif_.get();
  EGifSetGifVersion(gif, /*gif89=*/true);
  good_ = EGifPutScreenDesc(gif, size.width, size.height, 8, 0, ColorMap(colors).get()) == GIF_OK;
  if (plays == 1) return;
  const auto put = [gif](std::string_view block) {
    return EGifPutExtensionBlock(gif, static_cast<int>(block.size()), block.data()) == GIF_OK;
  };
  good_ = good_ && EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
          put(kGifLoopName) && put("\1" + Little(2, {std::clamp(plays - 1, 0, 0xFFFF)})) &&
          EGifPutExtensionTrailer(gif) == GIF_OK;
}

int64_t GifWriter::SizeBytes(const GifFrame& frame) {
  GifWriter writer({frame.rect.right(), frame.rect.bottom()},
                   frame.own_colors ? std::span<const Rgba>() : frame.colors, 1);
  writer.Add(frame, Never).IgnoreError();
  return std::ssize(std::move(writer).Finish()) -
         (frame.own_colors ? 0 : 3 * std::ssize(frame.colors));
}

absl::Status GifWriter::Add(const GifFrame& frame, ShouldStop should_stop) {
  const GraphicsControlBlock control = {
      .DisposalMode = frame.clears ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
      .DelayTime = frame.delay_cs,
      .TransparentColor =
          frame.has_holes ? static_cast<int>(frame.colors.size()) : NO_TRANSPARENT_COLOR};
  GifByteType extension[4];
  EGifGCBToExtension(&control, extension);
  GifFileType* gif = gif_.get();
  const Rect rect = frame.rect;
  good_ = good_ &&
          EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof extension, extension) == GIF_OK &&
          EGifPutImageDesc(gif, rect.x, rect.y, rect.width, rect.height, false,
                           frame.own_colors ? ColorMap(frame.colors).get() : nullptr) == GIF_OK;
  std::vector<uint8_t> row;  // giflib writes to what it is given
  for (auto start = frame.indices.begin(); good_ && start != frame.indices.end();
       start += rect.width) {
    if (should_stop()) return Stopped();
    row.assign(start, start + rect.width);
    good_ = EGifPutLine(gif, row.data(), rect.width) == GIF_OK;
  }
  if (good_) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("could not encode a GIF: ", gif->Error));
}

absl::Cord GifWriter::Finish() && {
  gif_.reset();  // which writes the trailer
  return std::move(sink_).Finish();
}

}  // namespace gridfill::codec
