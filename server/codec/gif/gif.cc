// Still GIF. OpenCV decodes it, but has no call that reads only the blocks' headers.

#include <cstddef>
#include <string>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/imdecode.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kGif;
constexpr size_t kScreenHeaderBytes = 13;
constexpr size_t kFrameHeaderBytes = 10;
constexpr uint32_t kControlLabel = 0xF9;

size_t PaletteBytes(uint32_t flags) { return (flags & 0x80) != 0 ? 6 << (flags & 7) : 0; }

// Returns what follows a chain of length-prefixed pieces, which is nothing if the chain is cut.
// Up to a profile's worth of them is added to `joined`, if it is given.
std::string_view SkipPieces(std::string_view rest, std::string* joined = nullptr) {
  while (const size_t piece_bytes = Byte(rest, 0)) {
    if (joined != nullptr && std::ssize(*joined) < kMaxIccProfileBytes) {
      *joined += Slice(rest, 1, piece_bytes);
    }
    rest = Slice(rest, 1 + piece_bytes);
  }
  return Slice(rest, 1);
}

bool IsGif(std::string_view start) {
  return start.starts_with("GIF87a") || start.starts_with("GIF89a");
}

absl::StatusOr<FileInfo> ProbeGif(std::string_view file, int64_t max_pixels) {
  constexpr std::string_view kProfileStart = "!\xFF\x0BICCRGBG1012";
  if (file.size() < kScreenHeaderBytes) return CutShort(kFormat);
  const uint32_t width = Little16(file, 6);
  const uint32_t height = Little16(file, 8);
  RETURN_IF_ERROR(CheckSize(kFormat, width, height, max_pixels));

  bool seen_frame = false;
  bool transparent = false;
  std::string profile;
  std::string_view rest = Slice(file, kScreenHeaderBytes + PaletteBytes(Byte(file, 10)));
  // Without its trailer, a file may be an animation cut after its first frame.
  while (!rest.starts_with(';')) {
    if (rest.starts_with(kProfileStart)) {
      rest = SkipPieces(Slice(rest, kProfileStart.size()), &profile);
    } else if (rest.starts_with('!')) {
      if (Byte(rest, 1) == kControlLabel && !seen_frame) transparent = (Byte(rest, 3) & 1) != 0;
      rest = SkipPieces(Slice(rest, 2));
    } else if (rest.starts_with(',')) {
      if (seen_frame) return Animated(kFormat);
      seen_frame = true;
      if (Little16(rest, 1) + Little16(rest, 5) > width ||
          Little16(rest, 3) + Little16(rest, 7) > height) {
        return Damaged(kFormat, "its frame lies outside its canvas");
      }
      // One byte, the code size, lies between the palette and the pieces.
      rest = SkipPieces(Slice(rest, kFrameHeaderBytes + PaletteBytes(Byte(rest, 9)) + 1));
    } else {
      return rest.empty() ? CutShort(kFormat) : Damaged(kFormat, "it has an unknown block");
    }
  }
  if (!seen_frame) return Damaged(kFormat, "it has no frame");

  const ImageLayout layout = {.width = static_cast<int>(width),
                              .height = static_cast<int>(height),
                              .format = FormatOf(true, transparent)};
  return FileInfo{.format = kFormat,
                  .layout = layout,
                  .icc_profile = std::string(ProfileFor(layout, profile)),
                  .decode_scratch_bytes = 10 * kMiB + 9 * layout.pixels()};
}

absl::Status DecodeGif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop /*should_stop*/) {
  return DecodeWithOpenCv(file, info, pixels);
}

}  // namespace

const Codec kGifCodec = {
    .name = "GIF", .recognizes = IsGif, .probe = ProbeGif, .decode = DecodeGif};

}  // namespace gridfill::codec
