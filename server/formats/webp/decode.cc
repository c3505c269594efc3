#include "server/formats/webp/decode.h"

#include <webp/decode.h>

#include <algorithm>
#include <new>

#include "server/base/bytes.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kWebp;

// It takes `owned`, which writes a picture of that size.
absl::Status Run(WebPIDecoder* owned, std::string_view file, Extent size, ShouldStop should_stop) {
  constexpr size_t kBytesPerPoll = kMiB / 4;
  const Handle<WebPIDecoder, WebPIDelete> decoder(Allocated(owned));
  VP8StatusCode code = VP8_STATUS_SUSPENDED;
  for (size_t shown_bytes = 0; code == VP8_STATUS_SUSPENDED && shown_bytes < file.size();) {
    if (should_stop()) return Stopped();
    // The steps grow, because libwebp starts a header afresh each time that it finds it partial.
    shown_bytes = std::min(file.size(), shown_bytes + shown_bytes / 8 + kBytesPerPoll);
    code = WebPIUpdate(decoder.get(), Unsigned(file), shown_bytes);
  }
  if (code != VP8_STATUS_OK) return WebpDecodeFailure(code);
  Extent written = {};
  WebPIDecodedArea(decoder.get(), nullptr, nullptr, &written.width, &written.height);
  return written == size ? absl::OkStatus() : LayoutMismatch(kFormat);
}

}  // namespace

absl::Status DecodeStillWebp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                             ShouldStop should_stop) {
  const ImageLayout& layout = info.layout;
  return Run(WebPINewRGB(layout.has_alpha() ? MODE_RGBA : MODE_RGB, pixels, layout.size_bytes(),
                         static_cast<int>(layout.row_bytes())),
             file, layout.size(), should_stop);
}

ImageLayout WebpPlanesLayout(Extent size) {
  return {RoundUp(size.width, 2), size.height + CeilDiv(size.height, 2)};
}

absl::Status DecodeWebpPlanes(std::string_view file, Extent size, uint8_t* planes,
                              ShouldStop should_stop) {
  const ImageLayout layout = WebpPlanesLayout(size);
  const int width = layout.width;
  const int64_t luma_bytes = int64_t{width} * size.height;
  const int64_t chroma_bytes = layout.size_bytes() - luma_bytes - width / 2;
  uint8_t* u = planes + luma_bytes;
  return Run(WebPINewYUV(planes, luma_bytes, width, u, chroma_bytes, width, u + width / 2,
                         chroma_bytes, width),
             file, size, should_stop);
}

absl::Status WebpDecodeFailure(int code) {
  if (code == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (code == VP8_STATUS_NOT_ENOUGH_DATA || code == VP8_STATUS_SUSPENDED) return CutShort(kFormat);
  return Damaged(kFormat, "its bitstream is not valid");
}

}  // namespace gridfill::codec
