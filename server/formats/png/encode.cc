#include "server/formats/png/encode.h"

#include <zlib.h>

#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/codec/byte_order.h"
#include "server/codec/cord_sink.h"
#include "server/formats/png/apng.h"
#include "server/formats/png/chunks.h"
#include "server/formats/png/palette.h"
#include "server/formats/png/quick.h"
#include "server/formats/png/session.h"

namespace gridfill::codec {
namespace {

// What a picture is like, as far as its compression goes.
struct Content {
  bool flat = false;        // it has even areas and repeated shapes, as a screenshot does
  bool few_colors = false;  // about as many as a palette holds, so a filter only hides the repeats
};

Content Classify(const ImageLayout& layout, const uint8_t* pixels, int64_t stride_bytes) {
  constexpr int kSampledRows = 24;
  constexpr size_t kFewColors = 512;
  const int pixel_bytes = layout.pixel_bytes();
  absl::flat_hash_set<uint64_t> colors;
  int64_t seen = 0, repeats = 0;
  const int step = CeilDiv(layout.height, kSampledRows);
  for (int y = step / 2; y < layout.height; y += step) {
    uint64_t left = 0;
    for (int x = 0; x < layout.width; ++x, ++seen) {
      uint64_t color = 0;
      std::memcpy(&color, pixels + y * stride_bytes + x * pixel_bytes, pixel_bytes);
      repeats += color == std::exchange(left, color);
      if (colors.size() <= kFewColors) colors.insert(color);
    }
  }
  // Grey has few colours even in a photo, and so has a tiny picture.
  return {.flat = 3 * repeats > seen,
          .few_colors = layout.channels() >= 3 && colors.size() <= kFewColors &&
                        std::ssize(colors) < seen / 4};
}

// libpng's defaults are zlib's level 6, and the best filter for each row unless there is a palette.
void SetCompression(png_structp png, Content content, bool small) {
  png_set_compression_buffer_size(png, 64 << 10);
  if (content.few_colors) png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
  // Long runs without a filter need a full search, and make it quick.
  if (small || (content.flat && content.few_colors)) return;
  if (content.flat || content.few_colors) return png_set_compression_level(png, 4);
  // A photo has few matches to search for. These are the quickest settings that still compress.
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

// Writes all that comes before the image data, and leaves `session` ready for rows.
absl::Status WriteHead(const ImageLayout& layout, const std::optional<Palette>& palette,
                       const EncodeOptions& options, CordSink& sink, PngSession& session) {
  const std::string profile = options.icc_profile.empty() ? "" : ProfileChunk(options.icc_profile);
  const Metadata& metadata = options.metadata;
  const std::string xmp = metadata.xmp.empty() ? "" : absl::StrCat(kPngXmpPrefix, metadata.xmp);
  const auto write = [](png_structp png, png_bytep data, size_t size_bytes) {
    static_cast<CordSink*>(png_get_io_ptr(png))->Append(data, size_bytes);
  };
  return session.Run([&](png_structp png, png_infop info) {
    png_set_write_fn(png, &sink, write, [](png_structp) {});
    png_set_IHDR(png, info, layout.width, layout.height,
                 palette ? palette->depth_bits() : 8 * layout.sample_bytes,
                 palette ? palette->color_type() : ColorType(layout), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (palette) palette->SetChunks(png, info);
    if (const std::optional<Density>& density = options.density) {
      png_set_pHYs(png, info, std::lround(density->x * 100 / kCmPerInch),
                   std::lround(density->y * 100 / kCmPerInch), PNG_RESOLUTION_METER);
    }
    png_write_info_before_PLTE(png, info);
    if (const std::optional<Cicp>& hdr = options.hdr) {
      const uint8_t full_range_rgb[] = {static_cast<uint8_t>(hdr->primaries),
                                        static_cast<uint8_t>(hdr->transfer), 0, 1};
      WriteChunk(png, "cICP", View(full_range_rgb, sizeof full_range_rgb));
    }
    WriteChunk(png, "iCCP", profile);
    png_write_info(png, info);
    WriteChunk(png, "eXIf", metadata.exif);
    WriteChunk(png, "iTXt", xmp);
    png_set_packing(png);
    png_set_swap(png);
    if (layout.blue_first()) png_set_bgr(png);
  });
}

absl::StatusOr<absl::Cord> EncodeStill(const ImageLayout& layout, const uint8_t* pixels,
                                       int64_t stride_bytes, std::optional<Palette>& palette,
                                       const EncodeOptions& options, ShouldStop should_stop) {
  const Content content = palette ? Content{.flat = true} : Classify(layout, pixels, stride_bytes);
  if (!palette && !options.small && CanDeflateQuickly(layout)) {
    if (should_stop()) return Stopped();
    const int level = content.few_colors ? 6 : content.flat ? 4 : 1;
    const std::string body =
        DeflateQuickly(layout, pixels, stride_bytes, !content.few_colors, level);
    if (should_stop()) return Stopped();
    return AroundImageData(layout, absl::MakeCordFromExternal(body, [] {}), options);
  }
  CordSink sink;
  PngSession session(PngSession::kWrite);
  RETURN_IF_ERROR(session.Run(
      [&](png_structp png, png_infop) { SetCompression(png, content, options.small); }));
  RETURN_IF_ERROR(WriteHead(layout, palette, options, sink, session));
  std::vector<uint8_t> indices(palette ? layout.width : 0);
  for (int y = 0; y < layout.height; ++y) {
    if (y % kPngRowsPerPoll == 0 && should_stop()) return Stopped();
    const uint8_t* row = pixels + y * stride_bytes;
    if (palette) palette->FindIndices(row, layout.channels(), indices);
    RETURN_IF_ERROR(session.Run(
        [&](png_structp png, png_infop) { png_write_row(png, palette ? indices.data() : row); }));
  }
  RETURN_IF_ERROR(session.Run([](png_structp png, png_infop) { png_write_end(png, nullptr); }));
  return std::move(sink).Finish();
}

// Whether the frames' rectangles are mostly pixels that have not changed.
bool ChangesAreSparse(const ImageLayout& layout, const uint8_t* pixels, int frames) {
  int64_t area = 0, changed = 0;
  for (int i = 1; i < frames; ++i) {
    const Rect rect = ChangedRect(layout, pixels, i);
    const FramePair pair = PairAt(layout, pixels, i);
    area += rect.area();
    for (int y = rect.y; y < rect.bottom(); ++y) {
      for (int x = rect.x; x < rect.right(); ++x) changed += pair.Differs(x, y);
    }
  }
  // Alpha makes the first frame larger, which the later ones must pay for.
  return area - 2 * changed > layout.pixels() / 4;
}

// Packed rows of `rect`, in `saved`: the frame's layout, perhaps with alpha added. With `blend`,
// the pixels that have not changed are transparent.
std::vector<uint8_t> CutOut(const ImageLayout& layout, const uint8_t* pixels, int index, Rect rect,
                            const ImageLayout& saved, bool blend) {
  std::vector<uint8_t> rows(rect.area() * saved.pixel_bytes(), 255);
  const FramePair pair = blend ? PairAt(layout, pixels, index) : FramePair();
  uint8_t* out = rows.data();
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x, out += saved.pixel_bytes()) {
      std::memcpy(out, CornerOf(layout, pixels, index, {x, y}), layout.pixel_bytes());
      if (blend && !pair.Differs(x, y)) std::memset(out, 0, saved.pixel_bytes());
    }
  }
  return rows;
}

absl::StatusOr<absl::Cord> EncodeAnimation(const ImageLayout& layout, const uint8_t* pixels,
                                           const EncodeOptions& options, ShouldStop should_stop) {
  const int frames = options.animation.frames();
  std::optional<Palette> palette;
  if (options.palette_file) palette = Palette::Holding(layout, pixels, layout.pixels() * frames);
  const bool blends = ChangesAreSparse(layout, pixels, frames);
  ImageLayout saved = layout;
  if (blends)
    saved.format =
        layout.blue_first() ? PixelFormat::kBgra : FormatOf(layout.channels() >= 3, true);
  ApngWriter writer(options.animation);
  const EncodeOptions bare = {.small = options.small};
  for (int i = 0; i < frames; ++i) {
    const Rect rect = ChangedRect(layout, pixels, i);
    const bool blend = blends && i > 0 && CanBlend(PairAt(layout, pixels, i), rect);
    const ImageLayout own = saved.WithSize({rect.width, rect.height});
    ASSIGN_OR_RETURN(absl::Cord still,
                     EncodeStill(own, CutOut(layout, pixels, i, rect, saved, blend).data(),
                                 own.row_bytes(), palette, i == 0 ? options : bare, should_stop));
    writer.Add(still.Flatten(), rect, blend);
  }
  return std::move(writer).Finish();
}

}  // namespace

absl::StatusOr<absl::Cord> AroundImageData(const ImageLayout& layout, const absl::Cord& data,
                                           const EncodeOptions& options) {
  CordSink sink;
  PngSession session(PngSession::kWrite);
  RETURN_IF_ERROR(WriteHead(layout, std::nullopt, options, sink, session));
  // Some versions of libpng refuse a chunk of more than 8 MB.
  constexpr size_t kChunkBytes = 1 << 20;
  absl::Cord file = std::move(sink).Finish();
  for (size_t at = 0; at < data.size(); at += kChunkBytes) {
    absl::Cord part = data.Subcord(at, kChunkBytes);
    file.Append(Chunk("IDAT", part.Flatten()));
  }
  file.Append(Chunk("IEND", ""));
  return file;
}

absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop) {
  if (options.animation.frames() > 1) return EncodeAnimation(layout, pixels, options, should_stop);
  std::optional<Palette> palette;
  if (options.preserve && !options.recolored) {
    ASSIGN_OR_RETURN(const PngChunks source, ReadPngChunks(options.source_file, INT64_MAX));
    palette = Palette::Of(source, layout);
  }
  return EncodeStill(layout, pixels, layout.row_bytes(), palette, options, should_stop);
}

}  // namespace gridfill::codec
