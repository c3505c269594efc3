#include "server/codec/formats.h"

#include "server/base/status.h"

namespace gridfill::codec {

std::string_view Name(FileFormat format) {
  constexpr std::string_view kNames[] = {"JPEG", "PNG", "WebP", "TIFF", "BMP", "GIF", "AVIF"};
  return kNames[static_cast<int>(format)];
}

absl::Status CheckSize(FileFormat format, int64_t width, int64_t height, int64_t max_pixels) {
  if (width <= 0 || height <= 0) return Damaged(format, "it declares no pixels");
  const int max_side = format == FileFormat::kJpeg ? kMaxJpegSide : kMaxImageSide;
  if (width > max_side || height > max_side) {
    return Invalid("the ", Name(format), " is ", width, "x", height, ", past the limit of ",
                   max_side, " pixels a side");
  }
  if (width * height > max_pixels) {
    return Invalid("the ", Name(format), " is ", width, "x", height, ", past the limit of ",
                   max_pixels, " pixels");
  }
  return absl::OkStatus();
}

absl::Status CutShort(FileFormat format) {
  return Invalid("the ", Name(format), " file is cut short");
}

absl::Status Damaged(FileFormat format, std::string_view reason) {
  return Invalid("the ", Name(format), " file is damaged: ", reason);
}

absl::Status Animated(FileFormat format) {
  return Invalid("animated ", Name(format), " is not supported: send each frame as a still image");
}

absl::Status LayoutMismatch(FileFormat format) {
  return Damaged(format, "its pixels do not match its header");
}

absl::Status Stopped() { return absl::CancelledError("the request was cancelled"); }

}  // namespace gridfill::codec
