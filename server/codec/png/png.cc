// PNG, through libpng. The chunks are also walked here, because libpng reaches those after the
// pixels only by decoding them, and drops profiles that viewers accept.

#include <png.h>
#define ZLIB_CONST
#include <zlib.h>

#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <limits>
#include <new>
#include <string>
#include <utility>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/cord_sink.h"
#include "server/codec/exif.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kPng;
constexpr std::string_view kSignature = "\x89PNG\r\n\x1A\n";
constexpr int kRowsPerPoll = 16;

struct Chunks {
  std::string_view exif;
  std::string_view profile;  // Still named and compressed.
};

absl::StatusOr<Chunks> ReadChunks(std::string_view file, int64_t max_pixels) {
  constexpr size_t kFramingBytes = 12;  // Length, type and CRC.
  Chunks chunks;
  bool declares_animation = false;
  for (std::string_view rest = Slice(file, kSignature.size());;) {
    const size_t body_bytes = Big32(rest, 0);
    if (rest.size() < body_bytes + kFramingBytes) return CutShort(kFormat);
    const std::string_view type = rest.substr(4, 4);
    const std::string_view body = rest.substr(8, body_bytes);
    rest.remove_prefix(body_bytes + kFramingBytes);

    if (type == "IEND") return chunks;
    if (type == "IHDR") {
      RETURN_IF_ERROR(CheckSize(kFormat, Big32(body, 0), Big32(body, 4), max_pixels));
    } else if (type == "CgBI") {
      return Invalid("Apple's CgBI variant of PNG is not supported");
    } else if (type == "acTL") {
      declares_animation = true;
      if (Big32(body, 0) > 1) return Animated(kFormat);
    } else if (type == "fdAT" && declares_animation) {
      return Animated(kFormat);
    } else if (type == "eXIf" && chunks.exif.empty()) {
      chunks.exif = body;
    } else if (type == "iCCP" && chunks.profile.empty()) {
      chunks.profile = body;
    }
  }
}

// Empty if the chunk is broken, or would inflate past the cap.
std::string InflateProfile(std::string_view chunk) {
  constexpr size_t kStepBytes = 16 << 10;
  const size_t name_bytes = chunk.find('\0');
  if (name_bytes == std::string_view::npos) return {};
  const std::string_view compressed = Slice(chunk, name_bytes + 2);

  z_stream stream = {.next_in = Unsigned(compressed),
                     .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const Handle<z_stream, inflateEnd> owner(&stream);
  std::string profile;
  int result = Z_OK;
  while (result == Z_OK && std::ssize(profile) <= kMaxIccProfileBytes) {
    uint8_t step[kStepBytes];
    stream.next_out = step;
    stream.avail_out = kStepBytes;
    result = inflate(&stream, Z_NO_FLUSH);
    profile += View(step, kStepBytes - stream.avail_out);
  }
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_STREAM_END) return {};
  return profile;
}

std::string ProfileChunk(std::string_view profile) {
  constexpr std::string_view kNameAndMethod("ICC profile\0\0", 13);
  uLongf size_bytes = compressBound(profile.size());
  std::string chunk(kNameAndMethod);
  chunk.resize(kNameAndMethod.size() + size_bytes);
  if (compress2(reinterpret_cast<Bytef*>(&chunk[kNameAndMethod.size()]), &size_bytes,
                Unsigned(profile), profile.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  chunk.resize(kNameAndMethod.size() + size_bytes);
  return chunk;
}

// Owns libpng's two structs, and turns its errors into statuses.
class Session {
 public:
  enum Direction { kRead, kWrite };

  explicit Session(Direction direction) : direction_(direction) {
    const auto create = direction == kRead ? png_create_read_struct : png_create_write_struct;
    png_ = Allocated(create(PNG_LIBPNG_VER_STRING, this, Fail, [](png_structp, const char*) {}));
    info_ = png_create_info_struct(png_);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (direction_ == kRead) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  // An error leaves `calls` by longjmp, so it must hold nothing that has a destructor.
  template <typename Calls>
  absl::Status Run(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) return Failure();
    calls(png_, Allocated(info_));
    return absl::OkStatus();
  }

 private:
  static void Fail(png_structp png, const char* message) {
    auto* session = static_cast<Session*>(png_get_error_ptr(png));
    std::snprintf(session->message_, sizeof(session->message_), "%s", message);
    png_longjmp(png, 1);
  }

  absl::Status Failure() const {
    if (direction_ == kRead) return Damaged(kFormat, message_);
    return absl::InternalError(absl::StrCat("could not encode a PNG: ", message_));
  }

  const Direction direction_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  char message_[256] = {};
};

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
        if (y % kRowsPerPoll == 0 && should_stop()) return Stopped();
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

  Session session_{Session::kRead};
  std::string_view unread_;
  int64_t allowance_bytes_ = std::numeric_limits<int64_t>::max();
  int passes_ = 1;
};

bool IsPng(std::string_view start) { return start.starts_with(kSignature); }

absl::StatusOr<FileInfo> ProbePng(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const Chunks chunks, ReadChunks(file, max_pixels));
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

absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop) {
  const std::string profile = options.icc_profile.empty() ? "" : ProfileChunk(options.icc_profile);
  const int color_type = (layout.channels() >= 3 ? PNG_COLOR_MASK_COLOR : 0) |
                         (layout.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
  const auto write = [](png_structp png, png_bytep data, size_t size_bytes) {
    static_cast<CordSink*>(png_get_io_ptr(png))->Append(data, size_bytes);
  };
  CordSink sink;
  Session session(Session::kWrite);
  RETURN_IF_ERROR(session.Run([&](png_structp png, png_infop info) {
    png_set_write_fn(png, &sink, write, [](png_structp) {});
    // One filter and no search for matches: the quickest settings that still compress.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, 64 << 10);
    png_set_IHDR(png, info, layout.width, layout.height, 8 * layout.sample_bytes, color_type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    if (!profile.empty()) png_write_chunk(png, Unsigned("iCCP"), Unsigned(profile), profile.size());
    png_set_swap(png);
    if (layout.blue_first()) png_set_bgr(png);
  }));
  for (int y = 0; y < layout.height; ++y) {
    if (y % kRowsPerPoll == 0 && should_stop()) return Stopped();
    RETURN_IF_ERROR(session.Run(
        [&](png_structp png, png_infop) { png_write_row(png, pixels + y * layout.row_bytes()); }));
  }
  RETURN_IF_ERROR(session.Run([](png_structp png, png_infop) { png_write_end(png, nullptr); }));
  return std::move(sink).Finish();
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
                         .encoder = &kEncoder};

}  // namespace gridfill::codec
