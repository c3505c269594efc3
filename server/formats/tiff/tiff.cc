// TIFF, through libtiff, a strip or a tile at a time.

#include <algorithm>
#include <string>
#include <vector>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/formats/tiff/file.h"
#include "server/formats/tiff/samples.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kTiff;

// The strips or tiles of one plane.
struct Blocks {
  bool tiled = false;
  int width = 0;
  int height = 0;
  int64_t row_bytes = 0;

  int64_t size_bytes() const { return row_bytes * height; }
};

absl::StatusOr<Blocks> ReadBlocks(const TiffFile& file, const TiffSamples& samples) {
  // A tile may overhang the picture, but not so far that a small picture takes much memory.
  constexpr int64_t kMaxOverhang = 2048;
  const ImageLayout& layout = samples.layout;
  const bool tiled = TIFFIsTiled(file.get());
  const int64_t width = tiled ? file.Field<uint32_t>(TIFFTAG_TILEWIDTH) : layout.width;
  const int64_t height =
      tiled ? file.Field<uint32_t>(TIFFTAG_TILELENGTH)
            : std::min<int64_t>(file.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP), layout.height);
  if (width == 0 || height == 0) return Damaged(kFormat, "its strips or tiles are empty");
  if (width > layout.width + kMaxOverhang || height > layout.height + kMaxOverhang) {
    return Invalid("the TIFF's tiles overhang it past the limit of ", kMaxOverhang, " pixels");
  }
  const int64_t row_bits = width * samples.bits * (samples.per_pixel / samples.planes);
  return Blocks{tiled, static_cast<int>(width), static_cast<int>(height), (row_bits + 7) / 8};
}

// Checks that every block lies within the file, and returns the stored size of the largest.
absl::StatusOr<int64_t> LargestStoredBlock(const TiffFile& file, uint64_t file_bytes) {
  constexpr uint32_t kMaxBlocks = 1 << 20;
  TIFF* tiff = file.get();
  const uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  if (count > kMaxBlocks) return Invalid("the TIFF has more tiles than the limit of ", kMaxBlocks);
  uint64_t largest_bytes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    int failed = 0;
    const uint64_t size_bytes = TIFFGetStrileByteCountWithErr(tiff, i, &failed);
    RETURN_IF_ERROR(file.Check(failed == 0));
    if (size_bytes > file_bytes || TIFFGetStrileOffset(tiff, i) > file_bytes - size_bytes) {
      return CutShort(kFormat);
    }
    largest_bytes = std::max(largest_bytes, size_bytes);
  }
  return static_cast<int64_t>(largest_bytes);
}

int64_t ScratchBytes(const TiffFile& file, const TiffSamples& samples, const Blocks& blocks) {
  int64_t bytes = kMiB + 32 * samples.layout.width + blocks.size_bytes() * samples.planes;
  // These decode straight into the block. The others may hold its coefficients, or a copy.
  constexpr uint16_t kStreaming[] = {COMPRESSION_NONE,          COMPRESSION_LZW,
                                     COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                                     COMPRESSION_PACKBITS,      COMPRESSION_CCITTFAX4};
  if (std::ranges::count(kStreaming, file.Field<uint16_t>(TIFFTAG_COMPRESSION)) == 0) {
    bytes += 2 * blocks.size_bytes();
  }
  if (samples.color == TiffSamples::kCmyk) {
    bytes += RgbConverter::ScratchBytes(std::ssize(file.profile()));
  } else if (samples.color == TiffSamples::kByLibtiff) {
    bytes += int64_t{4} * samples.layout.width * blocks.height;
  }
  return bytes;
}

absl::Status ReadBlock(const TiffFile& file, const Blocks& blocks, int x, int y, int plane,
                       int64_t size_bytes, uint8_t* out) {
  TIFF* tiff = file.get();
  const tmsize_t read_bytes =
      blocks.tiled
          ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), out, size_bytes)
          : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), out, size_bytes);
  return file.Check(read_bytes == size_bytes);
}

absl::Status DecodeSamples(const TiffFile& file, const TiffSamples& samples, const Blocks& blocks,
                           uint8_t* pixels, ShouldStop should_stop) {
  const ImageLayout& layout = samples.layout;
  const int planes = std::min(samples.planes, samples.color_samples() + layout.has_alpha());
  TiffRowConverter converter(file, samples);
  // Zeroed, because some of libtiff's decoders leave part of a faulty block unwritten.
  std::vector<uint8_t> stored(blocks.size_bytes() * planes);
  std::vector<const uint8_t*> row_starts(planes);
  for (int y = 0; y < layout.height; y += blocks.height) {
    const int rows = std::min(blocks.height, layout.height - y);
    const int64_t size_bytes = blocks.tiled ? blocks.size_bytes() : rows * blocks.row_bytes;
    for (int x = 0; x < layout.width; x += blocks.width) {
      if (should_stop()) return Stopped();
      for (int plane = 0; plane < planes; ++plane) {
        uint8_t* block = &stored[plane * blocks.size_bytes()];
        RETURN_IF_ERROR(ReadBlock(file, blocks, x, y, plane, size_bytes, block));
        row_starts[plane] = block;
      }
      for (int row = y; row < y + rows; ++row) {
        converter.Convert(row_starts, std::min(blocks.width, layout.width - x),
                          pixels + row * layout.row_bytes() + x * layout.pixel_bytes());
        for (const uint8_t*& start : row_starts) start += blocks.row_bytes;
      }
    }
  }
  return absl::OkStatus();
}

absl::Status DecodeByLibtiff(const TiffFile& file, const ImageLayout& layout, const Blocks& blocks,
                             uint8_t* pixels, ShouldStop should_stop) {
  TIFFRGBAImage image;
  char reason[1024] = "";
  if (!TIFFRGBAImageBegin(&image, file.get(), /*stop_on_error=*/1, reason)) {
    return Damaged(kFormat, reason);
  }
  const Handle<TIFFRGBAImage, TIFFRGBAImageEnd> owner(&image);
  image.req_orientation = image.orientation;  // Leaves the rows as stored.
  std::vector<uint32_t> band;
  for (int y = 0; y < layout.height; y += blocks.height) {
    if (should_stop()) return Stopped();
    const int rows = std::min(blocks.height, layout.height - y);
    band.resize(int64_t{layout.width} * rows);
    image.row_offset = y;
    RETURN_IF_ERROR(file.Check(TIFFRGBAImageGet(&image, band.data(), layout.width, rows)));
    for (const uint32_t pixel : band) {
      *pixels++ = TIFFGetR(pixel);
      *pixels++ = TIFFGetG(pixel);
      *pixels++ = TIFFGetB(pixel);
    }
  }
  return absl::OkStatus();
}

bool IsTiff(std::string_view start) {
  const uint32_t version = start.starts_with("II")   ? Little16(start, 2)
                           : start.starts_with("MM") ? Big16(start, 2)
                                                     : 0;
  return start.size() >= 4 && (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG);
}

absl::StatusOr<FileInfo> ProbeTiff(std::string_view file, int64_t max_pixels) {
  TiffFile tiff(file);
  RETURN_IF_ERROR(tiff.OpenToProbe(max_pixels));
  ASSIGN_OR_RETURN(const TiffSamples samples, ReadTiffSamples(tiff));
  ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(tiff, samples));
  ASSIGN_OR_RETURN(const int64_t stored_bytes, LargestStoredBlock(tiff, file.size()));
  const int orientation = tiff.Field<uint16_t>(TIFFTAG_ORIENTATION);
  const bool converted = samples.color == TiffSamples::kCmyk || samples.color == TiffSamples::kLab;
  return FileInfo{
      .format = kFormat,
      .layout = samples.layout,
      .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1,
      .icc_profile = std::string(converted ? "" : ProfileFor(samples.layout, tiff.profile())),
      .density = TiffDensity(tiff.Field<float>(TIFFTAG_XRESOLUTION),
                             tiff.Field<float>(TIFFTAG_YRESOLUTION),
                             tiff.Field<uint16_t>(TIFFTAG_RESOLUTIONUNIT)),
      .several_pages = tiff.several_pages(),
      // libtiff copies every tag, and an editor's layers in one can be most of the file.
      .decode_scratch_bytes =
          ScratchBytes(tiff, samples, blocks) + stored_bytes + std::ssize(file)};
}

absl::Status DecodeTiff(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  TiffFile tiff(file);
  RETURN_IF_ERROR(tiff.OpenToDecode(info.decode_scratch_bytes));
  ASSIGN_OR_RETURN(const TiffSamples samples, ReadTiffSamples(tiff));
  if (samples.layout != info.layout) return LayoutMismatch(kFormat);
  ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(tiff, samples));
  if (samples.color == TiffSamples::kByLibtiff) {
    return DecodeByLibtiff(tiff, samples.layout, blocks, pixels, should_stop);
  }
  return DecodeSamples(tiff, samples, blocks, pixels, should_stop);
}

}  // namespace

const Codec kTiffCodec = {.name = "TIFF",
                          .recognizes = IsTiff,
                          .probe = ProbeTiff,
                          .decode = DecodeTiff,
                          .decode_ns_per_pixel = 15};

}  // namespace gridfill::codec
