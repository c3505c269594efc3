// PNG's registration, and its decoder.

#include <cstring>
#include <limits>
#include <string>

#include "server/base/bytes.h"
#include "server/codec/exif.h"
#include "server/codec/icc.h"
#include "server/codec/png/chunks.h"
#include "server/codec/png/encode.h"
#include "server/codec/png/session.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kPng;

class Reader {
 public:
  explicit Reader(std::string_view file) : unread_(file) {}

  absl::StatusOr<ImageLayout> ReadHeader() {
    ImageLayout layout;
    RETURN_IF_ERROR(session_.Run([&](png_structp png, png_infop info) {
      png_set_read_fn(png, this, Read);
      png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
      // Skips every ancillary chunk but tRNS, so that no compressed text is inflated.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_chunk_malloc_max(png, 0);
      png_read_info(png, info);
      png_set_expand(png);
      png_set_swap(png);
      passes_ = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      const int channels = png_get_channels(png, info);
      layout = {.width = static_cast<int>(png_get_image_width(png, info)),
                .height = static_cast<int>(png_get_image_height(png, info)),
                .format = FormatOf(channels >= 3, channels % 2 == 0),
                .sample_bytes = png_get_bit_depth(png, info) / 8};
    }));
    return layout;
  }

  absl::Status ReadRows(const ImageLayout& layout, uint8_t* pixels, ShouldStop should_stop) {
    for (int pass = 0; pass < passes_; ++pass) {
      for (int y = 0; y < layout.height; ++y) {
        if (y % kPngRowsPerPoll == 0 && should_stop()) return Stopped();
        // With the last row, libpng inflates whatever else the stream holds, a thousand to one.
        allowance_bytes_ = 2 * layout.row_bytes() + kMiB / 4;
        RETURN_IF_ERROR(session_.Run([&](png_structp png, png_infop) {
          png_read_row(png, pixels + y * layout.row_bytes(), nullptr);
        }));
      }
    }
    return absl::OkStatus();
  }

 private:
  static void Read(png_structp png, png_bytep out, size_t size_bytes) {
    auto* reader = static_cast<Reader*>(png_get_io_ptr(png));
    if (size_bytes > reader->unread_.size()) png_error(png, "it is cut short");
    if ((png_get_io_state(png) & PNG_IO_CHUNK_DATA) != 0) {
      reader->allowance_bytes_ -= static_cast<int64_t>(size_bytes);
      if (reader->allowance_bytes_ < 0) png_error(png, "it has far more data than its rows need");
    }
    std::memcpy(out, reader->unread_.data(), size_bytes);
    reader->unread_.remove_prefix(size_bytes);
  }

  PngSession session_{PngSession::kRead};
  std::string_view unread_;
  int64_t allowance_bytes_ = std::numeric_limits<int64_t>::max();
  int passes_ = 1;
};

bool IsPng(std::string_view start) { return start.starts_with(kPngSignature); }

absl::StatusOr<FileInfo> ProbePng(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const PngChunks chunks, ReadPngChunks(file, max_pixels));
  ASSIGN_OR_RETURN(const ImageLayout layout, Reader(file).ReadHeader());
  return FileInfo{.format = kFormat,
                  .layout = layout,
                  .orientation = ExifOrientation(chunks.exif),
                  .icc_profile = std::string(ProfileFor(layout, InflateProfile(chunks.profile))),
                  .decode_scratch_bytes = kMiB / 8 + 3 * layout.row_bytes()};
}

absl::Status DecodePng(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  Reader reader(file);
  ASSIGN_OR_RETURN(const ImageLayout layout, reader.ReadHeader());
  if (layout != info.layout) return LayoutMismatch(kFormat);
  return reader.ReadRows(layout, pixels, should_stop);
}

Metadata ReadPngMetadata(std::string_view file) {
  const PngChunks chunks = ReadPngChunks(file, INT64_MAX).value_or(PngChunks());
  return {std::string(chunks.exif), std::string(chunks.xmp)};
}

int64_t EncodingBytes(const ImageLayout& layout, const EncodeOptions& /*options*/) {
  return layout.size_bytes() * 9 / 8;
}

constexpr Encoder kEncoder = {kMaxImageSide, EncodingBytes, EncodePng};

}  // namespace

const Codec kPngCodec = {.name = "PNG",
                         .recognizes = IsPng,
                         .probe = ProbePng,
                         .decode = DecodePng,
                         .encoder = &kEncoder,
                         .read_metadata = ReadPngMetadata};

}  // namespace gridfill::codec
