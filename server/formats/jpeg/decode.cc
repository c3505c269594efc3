#include "server/formats/jpeg/decode.h"

#include <algorithm>
#include <vector>

#include "server/codec/icc.h"
#include "server/codec/rows.h"
#include "server/formats/jpeg/reader.h"

namespace gridfill::codec {
namespace {

constexpr int kRowsPerCall = 16;

absl::Status ReadCmykRows(JpegReader& reader, const ImageLayout& layout, uint8_t* pixels) {
  const RgbConverter converter(reader.markers().icc_profile);
  std::vector<uint8_t> stored(layout.width * 4);
  std::vector<uint16_t> cmyk(layout.width * 4);
  std::vector<uint16_t> rgb(layout.width * 3);
  for (int y = 0; y < layout.height; ++y) {
    JSAMPROW row = stored.data();
    RETURN_IF_ERROR(reader.Run([&] { jpeg_read_scanlines(reader.get(), &row, 1); }));
    // Photoshop stores inks inverted, and viewers assume that every file does.
    std::ranges::transform(stored, cmyk.begin(), [](int value) { return (255 - value) * 257; });
    converter.Convert(cmyk.data(), rgb.data(), layout.width);
    std::ranges::transform(rgb, pixels + y * layout.row_bytes(), To8Bits);
  }
  return absl::OkStatus();
}

absl::Status ReadRowsOf(std::span<const Rect> parts, JpegReader& reader, const ImageLayout& layout,
                        uint8_t* pixels) {
  std::vector<Rect> from_top(parts.begin(), parts.end());
  std::ranges::sort(from_top, {}, &Rect::y);
  return reader.Run([&] {
    const auto next = [&] { return static_cast<int>(reader->output_scanline); };
    for (const Rect& part : from_top) {
      if (next() < part.y) jpeg_skip_scanlines(reader.get(), part.y - next());
      while (next() < part.bottom()) {
        const int count = std::min(kRowsPerCall, part.bottom() - next());
        JSAMPROW rows[kRowsPerCall];
        for (int i = 0; i < count; ++i) rows[i] = pixels + (next() + i) * layout.row_bytes();
        jpeg_read_scanlines(reader.get(), rows, count);
      }
    }
  });
}

}  // namespace

absl::Status DecodeJpegParts(std::string_view file, const FileInfo& info,
                             std::span<const Rect> parts, uint8_t* pixels, ShouldStop should_stop) {
  JpegReader reader(file, should_stop);
  RETURN_IF_ERROR(reader.ReadHeader(info.layout.pixels()));
  if (reader.layout() != info.layout) return LayoutMismatch(FileFormat::kJpeg);
  return reader.ReadScans([&] {
    RETURN_IF_ERROR(reader.Run([&] { jpeg_start_decompress(reader.get()); }));
    return reader->out_color_space == JCS_CMYK ? ReadCmykRows(reader, info.layout, pixels)
                                               : ReadRowsOf(parts, reader, info.layout, pixels);
  });
}

}  // namespace gridfill::codec
