// BMP. OpenCV decodes palettes, run lengths and 24-bit pixels. Bit fields are unpacked here, as it
// looks for a newer header's masks in the wrong place and takes padding for alpha.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/imdecode.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kBmp;
constexpr size_t kFileHeaderBytes = 14;
constexpr size_t kCoreHeaderBytes = 12;
constexpr size_t kInfoHeaderBytes = 40;
constexpr size_t kHeaderWithAlphaBytes = 56;
constexpr size_t kHeaderWithProfileBytes = 124;

enum Compression : uint32_t {
  kNone = 0,
  kRle8 = 1,
  kRle4 = 2,
  kBitFields = 3,
  kAlphaBitFields = 6
};

struct Header {
  ImageLayout layout;
  bool top_down = false;
  int pixel_bits = 0;
  int64_t stride_bytes = 0;
  std::array<uint32_t, 4> masks = {};  // Red, green, blue and alpha, for 16 and 32 bits.
  std::string_view rows;
  std::string_view profile;
  std::optional<Density> density;

  bool has_bit_fields() const { return pixel_bits == 16 || pixel_bits == 32; }
};

bool IsSupported(uint32_t compression, int bits) {
  if (compression == kRle8) return bits == 8;
  if (compression == kRle4) return bits == 4;
  if (compression == kBitFields || compression == kAlphaBitFields) return bits == 16 || bits == 32;
  return compression == kNone &&
         (bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32);
}

// `info` starts at the info header. The masks are at the same place whether inside it or after it.
std::array<uint32_t, 4> ReadMasks(std::string_view info, uint32_t compression, int bits) {
  if (compression == kNone && bits == 16) return {0x7C00, 0x03E0, 0x001F, 0};
  if (compression == kNone) return {0xFF0000, 0xFF00, 0xFF, 0};
  const bool alpha = compression == kAlphaBitFields || Little32(info, 0) >= kHeaderWithAlphaBytes;
  return {Little32(info, 40), Little32(info, 44), Little32(info, 48),
          alpha ? Little32(info, 52) : 0};
}

bool HasGrayPalette(std::string_view info, int bits) {
  const size_t header_bytes = Little32(info, 0);
  const size_t entry_bytes = header_bytes == kCoreHeaderBytes ? 3 : 4;
  const size_t declared = header_bytes == kCoreHeaderBytes ? 0 : Little32(info, 32);
  const size_t entries = std::min<size_t>(declared == 0 ? 256 : declared, 1 << bits);
  for (size_t i = 0; i < entries; ++i) {
    const size_t at = header_bytes + i * entry_bytes;
    if (Byte(info, at) != Byte(info, at + 1) || Byte(info, at) != Byte(info, at + 2)) return false;
  }
  return true;
}

absl::StatusOr<Header> ReadHeader(std::string_view file, int64_t max_pixels) {
  const std::string_view info = Slice(file, kFileHeaderBytes);
  const size_t header_bytes = Little32(info, 0);
  if (info.size() < std::max(header_bytes, kCoreHeaderBytes)) return CutShort(kFormat);
  const bool core = header_bytes == kCoreHeaderBytes;
  if (!core && header_bytes < kInfoHeaderBytes) {
    return Invalid("a BMP with a header of ", header_bytes, " bytes is not supported");
  }
  const int64_t width = static_cast<int32_t>(core ? Little16(info, 4) : Little32(info, 4));
  const int64_t height = static_cast<int32_t>(core ? Little16(info, 6) : Little32(info, 8));
  RETURN_IF_ERROR(CheckSize(kFormat, width, std::abs(height), max_pixels));

  const int bits = static_cast<int>(Little16(info, core ? 10 : 14));
  const uint32_t compression = core ? kNone : Little32(info, 16);
  if (!IsSupported(compression, bits)) {
    return Invalid("a BMP of ", bits, " bits with compression ", compression, " is not supported");
  }
  Header header = {.top_down = height < 0,
                   .pixel_bits = bits,
                   .stride_bytes = (width * bits + 31) / 32 * 4,
                   .rows = Slice(file, Little32(file, 10))};
  if (header.has_bit_fields()) header.masks = ReadMasks(info, compression, bits);
  header.layout = {
      .width = static_cast<int>(width),
      .height = static_cast<int>(std::abs(height)),
      .format = FormatOf(bits > 8 || !HasGrayPalette(info, bits), header.masks[3] != 0)};

  const bool run_length = compression == kRle8 || compression == kRle4;
  const int64_t rows_bytes =
      run_length ? Little32(info, 20) : header.stride_bytes * std::abs(height);
  if (std::ssize(header.rows) < rows_bytes) return CutShort(kFormat);
  if (!core)
    header.density =
        DensityOf(Little32(info, 24) * kCmPerInch / 100, Little32(info, 28) * kCmPerInch / 100);
  if (header_bytes >= kHeaderWithProfileBytes && Slice(info, 56, 4) == "DEBM") {
    header.profile = Slice(info, Little32(info, 112), Little32(info, 116));
  }
  return header;
}

// Returns whether any pixel has a bit of `mask` set.
bool UnpackChannel(const Header& header, std::string_view row, uint32_t mask, uint8_t* out) {
  const int shift = mask == 0 ? 0 : std::countr_zero(mask);
  const uint64_t full = std::max<uint32_t>(mask >> shift, 1);
  const size_t pixel_bytes = header.pixel_bits / 8;
  const int channels = header.layout.channels();
  uint32_t seen = 0;
  for (int x = 0; x < header.layout.width; ++x) {
    const size_t at = x * pixel_bytes;
    const uint32_t pixel = pixel_bytes == 2 ? Little16(row, at) : Little32(row, at);
    const uint64_t value = (pixel & mask) >> shift;
    out[x * channels] = full == 255 ? value : (value * 255 + full / 2) / full;
    seen |= value;
  }
  return seen != 0;
}

absl::Status UnpackBitFields(const Header& header, uint8_t* pixels, ShouldStop should_stop) {
  const ImageLayout& layout = header.layout;
  bool any_visible = false;
  for (int y = 0; y < layout.height; ++y) {
    if (y % 16 == 0 && should_stop()) return Stopped();
    const int stored_y = header.top_down ? y : layout.height - 1 - y;
    const std::string_view row = Slice(header.rows, stored_y * header.stride_bytes);
    for (int c = 0; c < layout.channels(); ++c) {
      const bool any =
          UnpackChannel(header, row, header.masks[c], pixels + y * layout.row_bytes() + c);
      any_visible |= any && c == 3;
    }
  }
  // Many writers declare alpha and leave it 0. Viewers show such a picture as opaque.
  if (layout.has_alpha() && !any_visible) {
    for (int64_t i = 0; i < layout.pixels(); ++i) pixels[4 * i + 3] = 255;
  }
  return absl::OkStatus();
}

bool IsBmp(std::string_view start) {
  // Text may start with these two letters too, but then gives no small header size.
  return start.starts_with("BM") && Little32(start, 14) < 256;
}

absl::StatusOr<FileInfo> ProbeBmp(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const Header header, ReadHeader(file, max_pixels));
  return FileInfo{.format = kFormat,
                  .layout = header.layout,
                  .icc_profile = std::string(ProfileFor(header.layout, header.profile)),
                  .density = header.density,
                  .decode_scratch_bytes = kMiB};
}

absl::Status DecodeBmp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  ASSIGN_OR_RETURN(const Header header, ReadHeader(file, info.layout.pixels()));
  if (header.layout != info.layout) return LayoutMismatch(kFormat);
  if (header.has_bit_fields()) return UnpackBitFields(header, pixels, should_stop);
  return DecodeWithOpenCv(file, info, pixels);
}

}  // namespace

const Codec kBmpCodec = {.name = "BMP",
                         .recognizes = IsBmp,
                         .probe = ProbeBmp,
                         .decode = DecodeBmp,
                         .decode_ns_per_pixel = 5};

}  // namespace gridfill::codec
