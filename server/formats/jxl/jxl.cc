// Reads JPEG XL, through libjxl.

#include <jxl/decode.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"
#include "server/formats/jxl/session.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kJxl;
constexpr int64_t kFixedBytes = 32 * kMiB;

bool IsJxl(std::string_view start) {
  return start.starts_with("\xFF\x0A") || Slice(start, 4, 8) == "JXL \r\n\x87\n";
}

absl::Status ReadBasics(const JxlSession& session, int64_t max_pixels, JxlBasicInfo& basics,
                        FileInfo& info) {
  RETURN_IF_ERROR(session.Check(JxlDecoderGetBasicInfo(session.get(), &basics)));
  RETURN_IF_ERROR(CheckSize(kFormat, basics.xsize, basics.ysize, max_pixels));
  for (uint32_t i = 0; i < basics.num_extra_channels; ++i) {
    JxlExtraChannelInfo channel;
    RETURN_IF_ERROR(session.Check(JxlDecoderGetExtraChannelInfo(session.get(), i, &channel)));
    if (channel.type == JXL_CHANNEL_BLACK) return Invalid("CMYK JPEG XL is not supported");
  }
  info.layout = {static_cast<int>(basics.xsize), static_cast<int>(basics.ysize),
                 FormatOf(basics.num_color_channels == 3, basics.alpha_bits > 0),
                 basics.bits_per_sample > 8 ? 2 : 1};
  info.orientation = basics.orientation;
  info.animation.plays =
      static_cast<int>(std::min<uint32_t>(basics.animation.num_loops, INT32_MAX));
  return absl::OkStatus();
}

// A lossy file with an ICC profile would otherwise come out as linear light, which shows bands.
absl::Status ChooseColors(const JxlSession& session, const ImageLayout& layout) {
  JxlBasicInfo basics;
  RETURN_IF_ERROR(session.Check(JxlDecoderGetBasicInfo(session.get(), &basics)));
  if (basics.uses_original_profile ||
      JxlDecoderGetColorAsEncodedProfile(session.get(), JXL_COLOR_PROFILE_TARGET_ORIGINAL,
                                         nullptr) == JXL_DEC_SUCCESS) {
    return absl::OkStatus();
  }
  const JxlColorEncoding srgb = {
      .color_space = layout.channels() < 3 ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
      .white_point = JXL_WHITE_POINT_D65,
      .primaries = JXL_PRIMARIES_SRGB,
      .transfer_function = JXL_TRANSFER_FUNCTION_SRGB,
      .rendering_intent = JXL_RENDERING_INTENT_RELATIVE};
  return session.Check(JxlDecoderSetPreferredColorProfile(session.get(), &srgb));
}

absl::Status ReadColors(const JxlSession& session, FileInfo& info) {
  RETURN_IF_ERROR(ChooseColors(session, info.layout));
  constexpr JxlColorProfileTarget kDecoded = JXL_COLOR_PROFILE_TARGET_DATA;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libjxl fills it in
  JxlColorEncoding named = {.primaries = JXL_PRIMARIES_SRGB};
  if (JxlDecoderGetColorAsEncodedProfile(session.get(), kDecoded, &named) == JXL_DEC_SUCCESS &&
      named.white_point == JXL_WHITE_POINT_D65 && named.primaries != JXL_PRIMARIES_CUSTOM &&
      named.transfer_function != JXL_TRANSFER_FUNCTION_GAMMA) {
    // The other values are H.273's own.
    constexpr int kDisplayP3 = 12;
    SetColorSpace({named.primaries == JXL_PRIMARIES_P3 ? kDisplayP3 : named.primaries,
                   named.transfer_function},
                  info);
    return absl::OkStatus();
  }
  size_t size_bytes = 0;
  if (JxlDecoderGetICCProfileSize(session.get(), kDecoded, &size_bytes) != JXL_DEC_SUCCESS ||
      size_bytes > kMaxIccProfileBytes) {
    return absl::OkStatus();
  }
  std::string profile(size_bytes, '\0');
  RETURN_IF_ERROR(session.Check(JxlDecoderGetColorAsICCProfile(
      session.get(), kDecoded, reinterpret_cast<uint8_t*>(profile.data()), size_bytes)));
  info.icc_profile = ProfileFor(info.layout, profile);
  return absl::OkStatus();
}

absl::StatusOr<FileInfo> ProbeJxl(std::string_view file, int64_t max_pixels) {
  constexpr int kMostLayersInAFrame = 64;
  JxlSession session(file, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME, kFixedBytes,
                     Never);
  // So each layer is listed, with its own size.
  JxlDecoderSetCoalescing(session.get(), JXL_FALSE);
  FileInfo info = {.format = kFormat};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libjxl fills it in
  JxlBasicInfo basics = {};
  int layers = 0, layers_in_frame = 0;
  int64_t largest_pixels = 0;
  while (std::ssize(info.animation.durations_ms) <= kMaxFrames) {
    ASSIGN_OR_RETURN(const JxlDecoderStatus event, session.Next());
    if (event == JXL_DEC_SUCCESS) break;
    if (event == JXL_DEC_BASIC_INFO) RETURN_IF_ERROR(ReadBasics(session, max_pixels, basics, info));
    if (event == JXL_DEC_COLOR_ENCODING) RETURN_IF_ERROR(ReadColors(session, info));
    if (event != JXL_DEC_FRAME) continue;
    JxlFrameHeader layer;
    RETURN_IF_ERROR(session.Check(JxlDecoderGetFrameHeader(session.get(), &layer)));
    const int64_t width = std::max(layer.layer_info.xsize, basics.xsize);
    const int64_t height = std::max(layer.layer_info.ysize, basics.ysize);
    RETURN_IF_ERROR(CheckSize(kFormat, width, height, max_pixels));
    largest_pixels = std::max(largest_pixels, (width + 64) * (height + 64));
    ++layers;
    if (++layers_in_frame > kMostLayersInAFrame)
      return Invalid("the JPEG XL has more layers than the limit of ", kMostLayersInAFrame);
    if (layer.duration == 0 && !layer.is_last) continue;
    layers_in_frame = 0;
    const double duration_ms = 1000.0 * layer.duration * basics.animation.tps_denominator /
                               std::max(basics.animation.tps_numerator, 1U);
    info.animation.durations_ms.push_back(
        static_cast<int>(std::lround(std::min(duration_ms, 1e9))));
  }
  if (layers == 0) return Damaged(kFormat, "it has no frame");
  // Each channel is held as words, up to three times. Later layers may refer to four earlier ones.
  const int copies = layers == 1 ? 3 : 7;
  info.decode_scratch_bytes = kFixedBytes + 2 * std::ssize(file) +
                              largest_pixels * 4 * copies * (3 + basics.num_extra_channels);
  return info;
}

absl::Status DecodeJxl(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  const ImageLayout& layout = info.layout;
  const JxlPixelFormat format = {static_cast<uint32_t>(layout.channels()),
                                 layout.sample_bytes == 1 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16,
                                 JXL_LITTLE_ENDIAN, 0};
  // A part of the charge is for what the library takes without asking.
  JxlSession session(file, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE,
                     info.decode_scratch_bytes - kFixedBytes / 4, should_stop);
  for (int done = 0; done < info.animation.frames();) {
    ASSIGN_OR_RETURN(const JxlDecoderStatus event, session.Next());
    if (event == JXL_DEC_SUCCESS) return LayoutMismatch(kFormat);
    if (event == JXL_DEC_COLOR_ENCODING) RETURN_IF_ERROR(ChooseColors(session, layout));
    if (event == JXL_DEC_FULL_IMAGE) ++done;
    if (event != JXL_DEC_NEED_IMAGE_OUT_BUFFER) continue;
    size_t size_bytes = 0;
    RETURN_IF_ERROR(
        session.Check(JxlDecoderImageOutBufferSize(session.get(), &format, &size_bytes)));
    if (static_cast<int64_t>(size_bytes) != layout.size_bytes()) return LayoutMismatch(kFormat);
    RETURN_IF_ERROR(session.Check(JxlDecoderSetImageOutBuffer(
        session.get(), &format, pixels + done * size_bytes, size_bytes)));
  }
  return absl::OkStatus();
}

Metadata ReadJxlMetadata(std::string_view file) {
  JxlSession session(file, JXL_DEC_BOX | JXL_DEC_BOX_COMPLETE, kFixedBytes, Never);
  JxlDecoderSetDecompressBoxes(session.get(), JXL_TRUE);
  Metadata metadata;
  std::string box(kMiB, '\0');
  std::string* wanted = nullptr;
  while (true) {
    const JxlDecoderStatus event = session.Next().value_or(JXL_DEC_ERROR);
    if (event != JXL_DEC_BOX && event != JXL_DEC_BOX_COMPLETE) break;
    const size_t spare_bytes = JxlDecoderReleaseBoxBuffer(session.get());
    if (wanted != nullptr)
      *std::exchange(wanted, nullptr) = box.substr(0, box.size() - spare_bytes);
    JxlBoxType type;
    if (event != JXL_DEC_BOX ||
        JxlDecoderGetBoxType(session.get(), type, JXL_TRUE) != JXL_DEC_SUCCESS)
      continue;
    if (View(type, 4) == "Exif" && metadata.exif.empty()) wanted = &metadata.exif;
    if (View(type, 4) == "xml " && metadata.xmp.empty()) wanted = &metadata.xmp;
    if (wanted != nullptr)
      JxlDecoderSetBoxBuffer(session.get(), reinterpret_cast<uint8_t*>(box.data()), box.size());
  }
  // EXIF starts with the distance to its TIFF header.
  metadata.exif.erase(0, size_t{4} + Big32(metadata.exif, 0));
  return metadata;
}

}  // namespace

const Codec kJxlCodec = {.name = "JPEG XL",
                         .recognizes = IsJxl,
                         .probe = ProbeJxl,
                         .decode = DecodeJxl,
                         .decode_ns_per_pixel = 60,
                         .read_metadata = ReadJxlMetadata};

}  // namespace gridfill::codec
