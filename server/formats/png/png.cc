// PNG's registration, and its decoder.

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "server/base/bytes.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"
#include "server/formats/png/apng.h"
#include "server/formats/png/chunks.h"
#include "server/formats/png/encode.h"
#include "server/formats/png/quick.h"
#include "server/formats/png/session.h"
#include "server/formats/png/stream.h"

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
      // Some writers state too small a window. Browsers and the other two decoders take such files.
      png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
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

// The chunks count in this order: cICP, iCCP, sRGB, and then gAMA with cHRM.
void ReadColor(const PngChunks& chunks, FileInfo& info) {
  constexpr double kUnit = 100'000;
  constexpr uint32_t kUnspecified = 2;
  if (chunks.cicp.size() == 4 && Byte(chunks.cicp, 0) != kUnspecified) {
    return SetColorSpace(
        {static_cast<int>(Byte(chunks.cicp, 0)), static_cast<int>(Byte(chunks.cicp, 1))}, info);
  }
  info.icc_profile = ProfileFor(info.layout, InflateProfile(chunks.profile));
  if (!info.icc_profile.empty() || !chunks.srgb.empty()) return;
  std::optional<double> exponent;
  if (Big32(chunks.gamma, 0) != 0) exponent = kUnit / Big32(chunks.gamma, 0);
  std::optional<Chromaticities> xy;
  if (chunks.chromaticities.size() == 32) {
    xy.emplace();
    // White comes first in the chunk.
    for (size_t i = 0; i < 8; ++i)
      (*xy)[(i + 6) % 8] = static_cast<float>(Big32(chunks.chromaticities, 4 * i) / kUnit);
  }
  info.icc_profile = ProfileOf(info.layout, exponent, xy);
}

// Whether the transparent canvas can show, even if no frame has alpha.
bool ShowsCanvas(std::span<const ApngFrame> frames, const ImageLayout& layout) {
  if (frames.empty()) return false;
  return frames[0].rect.area() != layout.pixels() ||
         (frames.size() > 1 && frames[0].disposal == Disposal::kRestore) ||
         std::ranges::count(frames.first(frames.size() - 1), Disposal::kClear,
                            &ApngFrame::disposal) > 0;
}

absl::StatusOr<FileInfo> ProbePng(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const PngChunks chunks, ReadPngChunks(file, max_pixels));
  ASSIGN_OR_RETURN(ImageLayout layout, Reader(file).ReadHeader());
  ASSIGN_OR_RETURN(const std::vector<ApngFrame> frames, ReadApngFrames(chunks));
  if (ShowsCanvas(frames, layout)) layout.format = FormatOf(layout.channels() >= 3, true);
  FileInfo info = {.format = kFormat,
                   .layout = layout,
                   .decode_scratch_bytes =
                       kMiB / 8 + 3 * layout.row_bytes() + QuickScratchBytes(chunks, layout)};
  for (const ApngFrame& frame : frames) info.animation.durations_ms.push_back(frame.duration_ms);
  info.animation.plays = static_cast<int>(Big32(chunks.animation, 4) & INT32_MAX);
  if (!frames.empty()) info.decode_scratch_bytes += 2 * layout.size_bytes() + 4 * std::ssize(file);
  if (Byte(chunks.density, 8) == PNG_RESOLUTION_METER) {
    info.density = DensityOf(Big32(chunks.density, 0) * kCmPerInch / 100,
                             Big32(chunks.density, 4) * kCmPerInch / 100);
  }
  if (info.animation.frames() > 1 && Byte(chunks.header, 9) == PNG_COLOR_TYPE_PALETTE)
    info.palette_file = {static_cast<double>(file.size()) /
                         static_cast<double>(info.layout.pixels())};
  if (const auto rows = PngRows::Of(chunks, layout); rows && frames.empty()) info.details = *rows;
  ReadColor(chunks, info);
  ApplyExif(chunks.exif, info);
  return info;
}

absl::Status DrawFrame(const PngChunks& chunks, const ApngFrame& frame, const ImageLayout& whole,
                       Canvas& canvas, ShouldStop should_stop) {
  const std::string still = AsStill(chunks, frame);
  Reader reader(still);
  ASSIGN_OR_RETURN(const ImageLayout layout, reader.ReadHeader());
  if (layout.sample_bytes != whole.sample_bytes ||
      (layout.channels() < 3) != (whole.channels() < 3))
    return LayoutMismatch(kFormat);
  const HostBuffer pixels(layout.size_bytes());
  RETURN_IF_ERROR(reader.ReadRows(layout, pixels.data(), should_stop));
  canvas.StartFrame(frame.rect, frame.disposal);
  for (int y = 0; y < layout.height; ++y) {
    canvas.DrawRow(y, pixels.data() + y * layout.row_bytes(), layout.has_alpha(), frame.blend);
  }
  return absl::OkStatus();
}

absl::Status DecodePng(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  ASSIGN_OR_RETURN(const PngChunks chunks, ReadPngChunks(file, INT64_MAX));
  ASSIGN_OR_RETURN(const std::vector<ApngFrame> frames, ReadApngFrames(chunks));
  if (frames.empty()) {
    if (should_stop()) return Stopped();
    if (DecodeQuickly(chunks, info.layout, pixels))
      return should_stop() ? Stopped() : absl::OkStatus();
    Reader reader(file);
    ASSIGN_OR_RETURN(const ImageLayout layout, reader.ReadHeader());
    if (layout != info.layout) return LayoutMismatch(kFormat);
    return reader.ReadRows(layout, pixels, should_stop);
  }
  Canvas canvas(info.layout, pixels);
  for (const ApngFrame& frame : std::span(frames).first(info.animation.frames())) {
    RETURN_IF_ERROR(DrawFrame(chunks, frame, info.layout, canvas, should_stop));
  }
  return absl::OkStatus();
}

Metadata ReadPngMetadata(std::string_view file) {
  const PngChunks chunks = ReadPngChunks(file, INT64_MAX).value_or(PngChunks());
  return {std::string(chunks.exif), std::string(chunks.xmp)};
}

Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  // A frame is held three times more on its way into an animation, and may gain alpha.
  const int frames = options.animation.frames();
  const int64_t frame_bytes =
      layout.size_bytes() + (frames > 1) * layout.pixels() * layout.sample_bytes;
  return {.host_bytes = frame_bytes * 9 / 8 * (frames == 1 ? 1 : frames + 3) +
                        (CanDeflateQuickly(layout) ? 2 * (frame_bytes + layout.height) + kMiB : 0),
          .cost_ns = layout.size_bytes() * frames * (options.small ? 80 : 12)};
}

constexpr Encoder kEncoder = {.max_side = kMaxImageSide,
                              .needs = EncodingNeeds,
                              .encode = EncodePng,
                              .holds_16_bits = true,
                              .holds_lossless = true,
                              .holds_hdr = true};

}  // namespace

const Codec kPngCodec = {.name = "PNG",
                         .recognizes = IsPng,
                         .probe = ProbePng,
                         .decode = DecodePng,
                         .decode_ns_per_pixel = 20,
                         .encoder = &kEncoder,
                         .read_metadata = ReadPngMetadata};

}  // namespace gridfill::codec
