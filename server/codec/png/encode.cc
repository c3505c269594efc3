#include "server/codec/png/encode.h"

#include <zlib.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/codec/byte_order.h"
#include "server/codec/cord_sink.h"
#include "server/codec/png/chunks.h"
#include "server/codec/png/palette.h"
#include "server/codec/png/session.h"

namespace gridfill::codec {
namespace {

void SetCompression(png_structp png, bool small) {
  png_set_compression_buffer_size(png, 64 << 10);
  // libpng's defaults try every filter on each row, unless the pixels are a palette's.
  if (small) return;
  // One filter and no search for matches: the quickest settings that still compress.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_compression_level(png, Z_BEST_SPEED);
  png_set_compression_strategy(png, Z_RLE);
}

void WriteChunk(png_structp png, const char* type, std::string_view body) {
  if (!body.empty()) png_write_chunk(png, Unsigned(type), Unsigned(body), body.size());
}

int ColorType(const ImageLayout& layout) {
  return (layout.channels() >= 3 ? PNG_COLOR_MASK_COLOR : 0) |
         (layout.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
}

}  // namespace

absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop) {
  std::optional<Palette> palette;
  if (options.preserve) {
    ASSIGN_OR_RETURN(const PngChunks source, ReadPngChunks(options.source_file, INT64_MAX));
    palette = Palette::Of(source, layout);
  }
  const std::string profile = options.icc_profile.empty() ? "" : ProfileChunk(options.icc_profile);
  const Metadata& metadata = options.metadata;
  const std::string xmp = metadata.xmp.empty() ? "" : absl::StrCat(kPngXmpPrefix, metadata.xmp);
  const auto write = [](png_structp png, png_bytep data, size_t size_bytes) {
    static_cast<CordSink*>(png_get_io_ptr(png))->Append(data, size_bytes);
  };
  CordSink sink;
  PngSession session(PngSession::kWrite);
  RETURN_IF_ERROR(session.Run([&](png_structp png, png_infop info) {
    png_set_write_fn(png, &sink, write, [](png_structp) {});
    SetCompression(png, options.small);
    png_set_IHDR(png, info, layout.width, layout.height,
                 palette ? palette->depth_bits() : 8 * layout.sample_bytes,
                 palette ? palette->color_type() : ColorType(layout), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (palette) palette->SetChunks(png, info);
    png_write_info_before_PLTE(png, info);
    WriteChunk(png, "iCCP", profile);
    png_write_info(png, info);
    WriteChunk(png, "eXIf", metadata.exif);
    WriteChunk(png, "iTXt", xmp);
    png_set_packing(png);
    png_set_swap(png);
    if (layout.blue_first()) png_set_bgr(png);
  }));
  std::vector<uint8_t> indices(palette ? layout.width : 0);
  for (int y = 0; y < layout.height; ++y) {
    if (y % kPngRowsPerPoll == 0 && should_stop()) return Stopped();
    const uint8_t* row = pixels + y * layout.row_bytes();
    if (palette) palette->FindIndices(row, indices);
    RETURN_IF_ERROR(session.Run(
        [&](png_structp png, png_infop) { png_write_row(png, palette ? indices.data() : row); }));
  }
  RETURN_IF_ERROR(session.Run([](png_structp png, png_infop) { png_write_end(png, nullptr); }));
  return std::move(sink).Finish();
}

}  // namespace gridfill::codec
