// JPEG's registration, and what its header says.

#include <string>

#include "server/codec/exif.h"
#include "server/codec/icc.h"
#include "server/formats/jpeg/decode.h"
#include "server/formats/jpeg/encode.h"
#include "server/formats/jpeg/plain.h"
#include "server/formats/jpeg/preserve.h"
#include "server/formats/jpeg/reader.h"
#include "server/formats/jpeg/segments.h"

namespace gridfill::codec {
namespace {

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
    bytes += RgbConverter::ScratchBytes(std::ssize(markers.icc_profile));
  }
  return bytes;
}

std::optional<Density> JfifDensity(const jpeg_decompress_struct& header) {
  // Its units are EXIF's, less one.
  return TiffDensity(header.X_density, header.Y_density, header.density_unit + 1);
}

bool IsJpeg(std::string_view start) { return start.starts_with("\xFF\xD8\xFF"); }

absl::StatusOr<FileInfo> ProbeJpeg(std::string_view file, int64_t max_pixels) {
  JpegReader reader(file, Never);
  RETURN_IF_ERROR(reader.ReadHeader(max_pixels));
  const JpegMarkers& markers = reader.markers();
  const bool cmyk = reader->out_color_space == JCS_CMYK;
  FileInfo info = {.format = FileFormat::kJpeg,
                   .layout = reader.layout(),
                   .icc_profile = std::string(ProfileFor(reader.layout(), markers.icc_profile)),
                   .density = JfifDensity(*reader.get()),
                   .unit = PreservableUnit(*reader.get()),
                   .decode_scratch_bytes = DecodeScratchBytes(*reader.get(), markers)};
  ApplyExif(markers.exif, info);
  if (cmyk) info.icc_profile.clear();  // as it decodes to sRGB
  info.preservable = info.unit.has_value();
  JpegDetails& details = info.details.emplace<JpegDetails>();
  details.unusual = WhyUnusual(*reader.get());
  if (details.unusual.empty()) details.scan = PlainScan(*reader.get(), reader.bytes_read());
  return info;
}

absl::Status DecodeWholeJpeg(std::string_view file, const FileInfo& info, uint8_t* pixels,
                             ShouldStop should_stop) {
  const Rect whole[] = {{0, 0, info.layout.width, info.layout.height}};
  return DecodeJpegParts(file, info, whole, pixels, should_stop);
}

Metadata ReadJpegMetadata(std::string_view file) {
  const absl::StatusOr<JpegMarkers> markers = ReadJpegMarkers(file, INT64_MAX);
  if (!markers.ok()) return {};
  return {std::string(markers->exif), std::string(markers->xmp)};
}

Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const bool dense =
      options.quality > 90 || options.preserve || options.chroma_sampling.height == 1;
  // Optimising the tables takes all the coefficients, of whole units.
  const int64_t coefficients_bytes = int64_t{6} * (layout.width + 32) * (layout.height + 32);
  return {
      .host_bytes = layout.pixels() * (dense ? 5 : 1) + (options.small ? coefficients_bytes : 0),
      .cost_ns = layout.pixels() * (options.small ? 25 : 6)};
}

absl::StatusOr<absl::Cord> EncodeAnyJpeg(const ImageLayout& layout, const uint8_t* pixels,
                                         const EncodeOptions& options, ShouldStop should_stop) {
  const auto encode = options.preserve ? EncodeLikeSource : EncodeJpeg;
  ASSIGN_OR_RETURN(const absl::Cord bare, encode(layout, pixels, options, should_stop));
  return WithMetadata(bare, options);
}

constexpr Encoder kEncoder = {.max_side = JPEG_MAX_DIMENSION,
                              .needs = EncodingNeeds,
                              .encode = EncodeAnyJpeg,
                              .holds_animation = false,
                              .holds_alpha = false};

}  // namespace

const Codec kJpegCodec = {.name = "JPEG",
                          .recognizes = IsJpeg,
                          .probe = ProbeJpeg,
                          .decode = DecodeWholeJpeg,
                          .decode_ns_per_pixel = 6,
                          .decode_parts = DecodeJpegParts,
                          .max_side = JPEG_MAX_DIMENSION,
                          .encoder = &kEncoder,
                          .read_metadata = ReadJpegMetadata,
                          .probes_start_alone = true};

}  // namespace gridfill::codec
