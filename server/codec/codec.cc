#include "server/codec/codec.h"

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"

namespace gridfill {

absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels) {
  if (file.starts_with("\xFF\xD8\xFF")) return codec::ProbeJpeg(file, max_pixels);
  if (file.starts_with("\x89PNG\r\n\x1A\n")) return codec::ProbePng(file, max_pixels);
  return Invalid("the image's format is not recognised: send JPEG or PNG");
}

absl::Status Decode(std::string_view file, const FileInfo& info, uint8_t* pixels,
                    ShouldStop should_stop) {
  const auto decode = info.format == FileFormat::kJpeg ? codec::DecodeJpeg : codec::DecodePng;
  return decode(file, info, pixels, should_stop);
}

absl::Status CheckEncodable(const ImageLayout& layout, FileFormat format) {
  if (format != FileFormat::kJpeg && format != FileFormat::kPng) {
    return Invalid(codec::Name(format), " is not an output format: ask for JPEG or PNG");
  }
  const int max_side = format == FileFormat::kJpeg ? codec::kMaxJpegSide : kMaxImageSide;
  if (layout.width > max_side || layout.height > max_side) {
    return Invalid("the result is ", layout.width, "x", layout.height, ", past the limit of ",
                   max_side, " pixels a side for ", codec::Name(format));
  }
  return absl::OkStatus();
}

int64_t EncodeScratchBytes(const ImageLayout& layout, const EncodeOptions& options) {
  return kMiB + 2 * (layout.size_bytes() + std::ssize(options.icc_profile));
}

absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop) {
  RETURN_IF_ERROR(CheckEncodable(layout, options.format));
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  const auto encode = options.format == FileFormat::kJpeg ? codec::EncodeJpeg : codec::EncodePng;
  return encode(layout, pixels, checked, should_stop);
}

}  // namespace gridfill
