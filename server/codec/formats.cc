#include "server/codec/formats.h"

#include <algorithm>

#include "server/base/status.h"
#include "server/codec/byte_order.h"

namespace gridfill::codec {

const Codec& CodecOf(FileFormat format) {
#define GRIDFILL_CODEC_ADDRESS(Name) &k##Name##Codec,
  static constexpr const Codec* kCodecs[] = {GRIDFILL_FOR_EACH_CODEC(GRIDFILL_CODEC_ADDRESS)};
#undef GRIDFILL_CODEC_ADDRESS
  return *kCodecs[static_cast<int>(format)];
}

bool HasBrand(std::string_view start, std::initializer_list<std::string_view> brands) {
  if (Slice(start, 4, 4) != "ftyp") return false;
  const std::string_view box = Slice(start, 0, Big32(start, 0));
  for (size_t at = 8; at < box.size(); at += 4) {
    if (std::ranges::count(brands, Slice(box, at, 4)) > 0) return true;
  }
  return false;
}

absl::Status CheckSize(FileFormat format, int64_t width, int64_t height, int64_t max_pixels) {
  if (width <= 0 || height <= 0) return Damaged(format, "it declares no pixels");
  const int max_side = CodecOf(format).max_side;
  if (width > max_side || height > max_side) {
    return Invalid("the ", Name(format), " is ", width, "x", height, ", past the limit of ",
                   max_side, " pixels a side");
  }
  if (width * height > max_pixels) {
    return Invalid("the ", Name(format), " is ", width, "x", height, ", past the limit of ",
                   max_pixels, " pixels (--max_megapixels)");
  }
  return absl::OkStatus();
}

absl::Status CutShort(FileFormat format) {
  return Invalid("the ", Name(format), " file is cut short");
}

absl::Status Damaged(FileFormat format, std::string_view reason) {
  return Invalid("the ", Name(format), " file is damaged: ", reason);
}

std::optional<Density> DensityOf(double x_per_inch, double y_per_inch) {
  const auto fits_jfif = [](double value) { return value >= 1 && value <= 65535; };
  if (!fits_jfif(x_per_inch) || !fits_jfif(y_per_inch)) return std::nullopt;
  return Density{x_per_inch, y_per_inch};
}

std::optional<Density> TiffDensity(double x, double y, uint32_t unit) {
  constexpr uint32_t kNoUnit = 1, kCentimeter = 3;
  if (unit == kNoUnit) return std::nullopt;
  const double scale = unit == kCentimeter ? kCmPerInch : 1;
  return DensityOf(x * scale, y * scale);
}

absl::Status LayoutMismatch(FileFormat format) {
  return Damaged(format, "its pixels do not match its header");
}

absl::Status Stopped() { return absl::CancelledError("the request was cancelled"); }

}  // namespace gridfill::codec
