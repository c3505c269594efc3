#include "server/codec/codec.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"

namespace gridfill {
namespace {

using codec::Slice;
using std::string_view_literals::operator""sv;

constexpr std::string_view kAccepted = "send JPEG, PNG, WebP, TIFF, BMP, GIF or AVIF";

struct Reader {
  decltype(&Probe) probe;
  decltype(&Decode) decode;
};

const Reader& ReaderOf(FileFormat format) {
  static constexpr Reader kReaders[] = {
      {codec::ProbeJpeg, codec::DecodeJpeg}, {codec::ProbePng, codec::DecodePng},
      {codec::ProbeWebp, codec::DecodeWebp}, {codec::ProbeTiff, codec::DecodeTiff},
      {codec::ProbeBmp, codec::DecodeBmp},   {codec::ProbeGif, codec::DecodeGif},
      {codec::ProbeAvif, codec::DecodeAvif}};
  return kReaders[static_cast<int>(format)];
}

bool IsOneOf(std::string_view value, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

// Whether an ISO media file's first box lists any of these brands.
bool HasBrand(std::string_view file, std::initializer_list<std::string_view> brands) {
  constexpr size_t kMaxBoxBytes = 1024;
  if (Slice(file, 4, 4) != "ftyp") return false;
  const std::string_view box =
      Slice(file, 0, std::min<size_t>(codec::Big32(file, 0), kMaxBoxBytes));
  for (size_t at = 8; at < box.size(); at += 4) {
    if (IsOneOf(Slice(box, at, 4), brands)) return true;
  }
  return false;
}

absl::StatusOr<FileFormat> Recognize(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return FileFormat::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1A\n")) return FileFormat::kPng;
  if (file.starts_with("RIFF") && Slice(file, 8, 4) == "WEBP") return FileFormat::kWebp;
  if (IsOneOf(Slice(file, 0, 4), {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) {
    return FileFormat::kTiff;
  }
  // Text may start with these two letters too, but then gives no small header size.
  if (file.starts_with("BM") && codec::Little32(file, 14) < 256) return FileFormat::kBmp;
  if (IsOneOf(Slice(file, 0, 6), {"GIF87a", "GIF89a"})) return FileFormat::kGif;
  if (HasBrand(file, {"avif", "avis"})) return FileFormat::kAvif;
  if (HasBrand(file, {"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"})) {
    return Invalid("the HEIC (HEIF) format is not supported: ", kAccepted);
  }
  return Invalid("the image's format is not recognised: ", kAccepted);
}

}  // namespace

absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const FileFormat format, Recognize(file));
  return ReaderOf(format).probe(file, max_pixels);
}

absl::Status Decode(std::string_view file, const FileInfo& info, uint8_t* pixels,
                    ShouldStop should_stop) {
  if (should_stop()) return codec::Stopped();
  return ReaderOf(info.format).decode(file, info, pixels, should_stop);
}

absl::Status CheckEncodable(const ImageLayout& layout, FileFormat format) {
  int max_side = kMaxImageSide;
  if (format == FileFormat::kJpeg) {
    max_side = codec::kMaxJpegSide;
  } else if (format == FileFormat::kWebp) {
    max_side = codec::kMaxWebpSide;
  } else if (format != FileFormat::kPng) {
    return Invalid(codec::Name(format), " is not an output format: ask for JPEG, PNG or WebP");
  }
  if (layout.width > max_side || layout.height > max_side) {
    return Invalid("the result is ", layout.width, "x", layout.height, ", past the limit of ",
                   max_side, " pixels a side for ", codec::Name(format));
  }
  return absl::OkStatus();
}

// The factors cover the peaks measured on noise, which compresses worst.
int64_t EncodeScratchBytes(const ImageLayout& layout, const EncodeOptions& options) {
  const int64_t fixed_bytes = kMiB + 4 * std::ssize(options.icc_profile) + 64 * layout.width;
  if (options.format == FileFormat::kJpeg) {
    return fixed_bytes + layout.pixels() * (options.quality > 90 ? 3 : 1);
  }
  if (options.format == FileFormat::kPng) return fixed_bytes + layout.size_bytes() * 9 / 8;
  return fixed_bytes + layout.pixels() * (options.lossless_webp || layout.has_alpha() ? 32 : 12);
}

absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop) {
  RETURN_IF_ERROR(CheckEncodable(layout, options.format));
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  const auto encode = options.format == FileFormat::kJpeg  ? codec::EncodeJpeg
                      : options.format == FileFormat::kPng ? codec::EncodePng
                                                           : codec::EncodeWebp;
  return encode(layout, pixels, checked, should_stop);
}

}  // namespace gridfill
