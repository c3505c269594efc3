// JPEG, through libjpeg-turbo.

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <limits>
#include <new>
#include <string>
#include <utility>
#include <vector>

// Needs <cstdio> first.
#include <jpeglib.h>

// Numbers its codes by the settings that <jpeglib.h> brings in.
#include <jerror.h>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/cord_sink.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/jpeg/markers.h"
#include "server/codec/jpeg/plain.h"
#include "server/codec/rows.h"

namespace gridfill {
namespace codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kJpeg;
constexpr int kRowsPerCall = 16;

// Owns a jpeg_compress_struct or a jpeg_decompress_struct, and turns its errors into statuses.
template <typename Codec>
class Session {
 public:
  explicit Session(ShouldStop should_stop) : should_stop_(should_stop) {
    codec_.err = jpeg_std_error(&errors_);
    codec_.client_data = this;
    errors_.error_exit = Leave;
    errors_.emit_message = Warn;
    progress_.progress_monitor = Poll;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(common()); }

  Codec* get() { return &codec_; }
  Codec* operator->() { return &codec_; }

  // Has the library ask `should_stop`. Creating the codec clears this, so call it afterwards.
  void WatchProgress() { codec_.progress = &progress_; }

  // An error leaves `calls` by longjmp, so it must hold nothing that has a destructor.
  template <typename Calls>
  absl::Status Run(const Calls& calls) {
    if (setjmp(exit_) != 0) return Failure();
    calls();
    return absl::OkStatus();
  }

 private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&codec_); }

  static void Leave(j_common_ptr codec) {
    std::longjmp(static_cast<Session*>(codec->client_data)->exit_, 1);
  }

  // libjpeg makes up the pixels that it lacks, and only warns. Its other warnings are harmless.
  static void Warn(j_common_ptr codec, int level) {
    if (level >= 0) return;
    ++codec->err->num_warnings;
    const int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC ||
        code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE) {
      Leave(codec);
    }
  }

  static void Poll(j_common_ptr codec) {
    auto* session = static_cast<Session*>(codec->client_data);
    if (session->polls_++ % 16 != 0) return;
    session->stopped_ = session->should_stop_();
    if (session->stopped_) Leave(codec);
  }

  absl::Status Failure() {
    if (stopped_) return Stopped();
    const int code = errors_.msg_code;
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
        (code == JWRN_MUST_RESYNC && errors_.msg_parm.i[0] == JPEG_EOI)) {
      return CutShort(kFormat);
    }
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(common(), message);
    if (codec_.is_decompressor) return Damaged(kFormat, message);
    return absl::InternalError(absl::StrCat("could not encode a JPEG: ", message));
  }

  Codec codec_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {};
  std::jmp_buf exit_ = {};
  ShouldStop should_stop_;
  int64_t polls_ = 0;
  bool stopped_ = false;
};

using Reader = Session<jpeg_decompress_struct>;

absl::StatusOr<ImageLayout> ReadHeader(Reader& reader, std::string_view file) {
  RETURN_IF_ERROR(reader.Run([&] {
    jpeg_create_decompress(reader.get());
    jpeg_mem_src(reader.get(), Unsigned(file), file.size());
    jpeg_read_header(reader.get(), TRUE);
  }));
  if (reader->jpeg_color_space == JCS_UNKNOWN) {
    return Invalid("a JPEG of ", reader->num_components, " components is not supported");
  }
  return ImageLayout{.width = static_cast<int>(reader->image_width),
                     .height = static_cast<int>(reader->image_height),
                     .format = FormatOf(reader->num_components > 1, false)};
}

int64_t DecodeScratchBytes(const jpeg_decompress_struct& header, const JpegMarkers& markers) {
  int64_t bytes = kMiB / 8 + int64_t{header.image_width} * header.num_components * 64;
  // A picture of several scans is gathered whole, as coefficients.
  if (header.progressive_mode || header.comps_in_scan < header.num_components) {
    for (int i = 0; i < header.num_components; ++i) {
      const jpeg_component_info& component = header.comp_info[i];
      bytes += int64_t{component.width_in_blocks + MAX_SAMP_FACTOR} *
               (component.height_in_blocks + MAX_SAMP_FACTOR) * int64_t{sizeof(JBLOCK)};
    }
  }
  if (header.out_color_space == JCS_CMYK) {
    bytes += CmykConverter::ScratchBytes(std::ssize(markers.icc_profile));
  }
  return bytes;
}

absl::Status ReadCmykRows(Reader& reader, std::string_view file, const ImageLayout& layout,
                          uint8_t* pixels) {
  ASSIGN_OR_RETURN(const JpegMarkers markers, ReadJpegMarkers(file, layout.pixels()));
  const CmykConverter converter(markers.icc_profile);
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

// Where libjpeg writes its output.
class Destination : public jpeg_destination_mgr {
 public:
  Destination() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr codec) { Of(codec).Flush(0); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      Of(codec).Flush(kBufferBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      Of(codec).Flush(kBufferBytes - codec->dest->free_in_buffer);
    };
  }

  absl::Cord Finish() && { return std::move(sink_).Finish(); }

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  static Destination& Of(j_compress_ptr codec) { return *static_cast<Destination*>(codec->dest); }

  void Flush(size_t size_bytes) {
    sink_.Append(buffer_.data(), size_bytes);
    next_output_byte = buffer_.data();
    free_in_buffer = kBufferBytes;
  }

  HostBuffer buffer_{kBufferBytes};
  CordSink sink_;
};

bool IsJpeg(std::string_view start) { return start.starts_with("\xFF\xD8\xFF"); }

absl::StatusOr<FileInfo> ProbeJpeg(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const JpegMarkers markers, ReadJpegMarkers(file, max_pixels));
  const auto never = [] { return false; };
  Reader reader(never);
  ASSIGN_OR_RETURN(const ImageLayout layout, ReadHeader(reader, file));
  const bool cmyk = reader->out_color_space == JCS_CMYK;
  return FileInfo{.format = kFormat,
                  .layout = layout,
                  .orientation = markers.orientation,
                  .icc_profile = std::string(cmyk ? "" : ProfileFor(layout, markers.icc_profile)),
                  .plain_jpeg = PlainScan(*reader.get(), markers),
                  .jpeg_picture_bytes = markers.picture_bytes,
                  .decode_scratch_bytes = DecodeScratchBytes(*reader.get(), markers)};
}

absl::Status DecodeJpeg(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  Reader reader(should_stop);
  ASSIGN_OR_RETURN(const ImageLayout layout, ReadHeader(reader, file));
  if (layout != info.layout) return LayoutMismatch(kFormat);
  reader.WatchProgress();
  RETURN_IF_ERROR(reader.Run([&] { jpeg_start_decompress(reader.get()); }));
  if (reader->out_color_space == JCS_CMYK) return ReadCmykRows(reader, file, layout, pixels);
  return reader.Run([&] {
    while (reader->output_scanline < reader->output_height) {
      const int first = static_cast<int>(reader->output_scanline);
      const int count = std::min(kRowsPerCall, layout.height - first);
      JSAMPROW rows[kRowsPerCall];
      for (int i = 0; i < count; ++i) rows[i] = pixels + (first + i) * layout.row_bytes();
      jpeg_read_scanlines(reader.get(), rows, count);
    }
  });
}

absl::StatusOr<absl::Cord> EncodeJpeg(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  const bool color = layout.channels() >= 3;
  const bool convert = layout.has_alpha() || layout.sample_bytes != 1;
  const HostBuffer converted(convert ? layout.width * 3 : 0);
  const J_COLOR_SPACE color_order = layout.blue_first() && !convert ? JCS_EXT_BGR : JCS_RGB;
  Destination destination;
  Session<jpeg_compress_struct> writer(should_stop);
  RETURN_IF_ERROR(writer.Run([&] {
    jpeg_create_compress(writer.get());
    writer.WatchProgress();
    writer->dest = &destination;
    writer->image_width = layout.width;
    writer->image_height = layout.height;
    writer->input_components = color ? 3 : 1;
    writer->in_color_space = color ? color_order : JCS_GRAYSCALE;
    jpeg_set_defaults(writer.get());
    jpeg_set_quality(writer.get(), options.quality, /*force_baseline=*/TRUE);
    jpeg_start_compress(writer.get(), TRUE);
    for (int y = 0; y < layout.height; ++y) {
      JSAMPROW row = const_cast<uint8_t*>(pixels) + y * layout.row_bytes();
      if (convert) {
        ConvertRow(layout, row, FormatOf(color, false), converted.data());
        row = converted.data();
      }
      jpeg_write_scanlines(writer.get(), &row, 1);
    }
    jpeg_finish_compress(writer.get());
  }));
  return WithIccProfile(std::move(destination).Finish(), options.icc_profile);
}

int64_t EncodingBytes(const ImageLayout& layout, const EncodeOptions& options) {
  return layout.pixels() * (options.quality > 90 ? 3 : 1);
}

constexpr Encoder kEncoder = {JPEG_MAX_DIMENSION, EncodingBytes, EncodeJpeg};

}  // namespace

const Codec kJpegCodec = {.name = "JPEG",
                          .recognizes = IsJpeg,
                          .probe = ProbeJpeg,
                          .decode = DecodeJpeg,
                          .max_side = JPEG_MAX_DIMENSION,
                          .encoder = &kEncoder};

}  // namespace codec

absl::Cord WithIccProfile(const absl::Cord& jpeg, std::string_view icc_profile) {
  constexpr size_t kOverheadBytes = 2 + codec::kJpegIccPrefix.size() + 2;
  constexpr size_t kPartBytes = std::numeric_limits<uint16_t>::max() - kOverheadBytes;
  const size_t parts = (icc_profile.size() + kPartBytes - 1) / kPartBytes;
  if (parts == 0 || parts > 255) return jpeg;

  std::string segments;
  for (size_t i = 0; i < parts; ++i) {
    const std::string_view part = icc_profile.substr(i * kPartBytes, kPartBytes);
    const size_t length_bytes = part.size() + kOverheadBytes;
    segments +=
        {'\xFF', '\xE2', static_cast<char>(length_bytes >> 8), static_cast<char>(length_bytes)};
    segments += codec::kJpegIccPrefix;
    segments += {static_cast<char>(i + 1), static_cast<char>(parts)};
    segments += part;
  }
  // JFIF's own segment has to stay first.
  const std::string start(jpeg.Subcord(0, 6));
  const size_t offset = codec::Big16(start, 2) == 0xFFE0 ? 4 + codec::Big16(start, 4) : 2;
  absl::Cord result = jpeg.Subcord(0, offset);
  result.Append(std::move(segments));
  result.Append(jpeg.Subcord(offset, jpeg.size()));
  return result;
}

}  // namespace gridfill
