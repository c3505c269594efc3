#include "server/plan/outputs.h"

#include "absl/strings/ascii.h"
#include "server/codec/jpeg/from_coefficients.h"
#include "server/codec/srgb.h"
#include "server/ops/context.h"
#include "server/ops/png/encode.h"

namespace gridfill {
namespace {

// The proto's formats and the codecs are matched by name, so that a new codec needs no table here.
constexpr std::string_view kFormatPrefix = "IMAGE_FORMAT_";

// `format` is unset for raw pixels.
absl::Status CheckNothingIsLost(const FileInfo& source, std::optional<FileFormat> format,
                                bool srgb) {
  const std::string_view name = format ? Name(*format) : "RAW";
  if (source.animation.frames() > 1 && (!format || format == FileFormat::kJpeg)) {
    return Invalid("output.format is ", name, ", which cannot hold an animated ",
                   Name(source.format), ": ask for GIF, WebP, PNG or AVIF, or set first_frame");
  }
  const bool holds_hdr = !format || format == FileFormat::kPng || format == FileFormat::kAvif;
  if (!source.hdr || (holds_hdr && !srgb)) return absl::OkStatus();
  constexpr int kPq = 16;
  return Invalid(srgb ? "output.srgb" : absl::StrCat("output.format ", name),
                 " cannot show this HDR picture, which is ",
                 source.hdr->transfer == kPq ? "PQ" : "HLG", ": ask for PNG or AVIF, without srgb");
}

}  // namespace

absl::Cord PlannedOutput::ResultAmong(std::span<const absl::Cord> results) const {
  absl::Cord joined;
  for (size_t i = result; i < results.size(); i += results.size() / frames)
    joined.Append(results[i]);
  return joined;
}

absl::StatusOr<absl::Cord> FinishOutput(const PlannedOutput& output, absl::Cord result,
                                        absl::Cord& source_file, ShouldStop should_stop) {
  if (!output.host_profile.empty()) {
    // Other outputs may share the result's memory.
    const ImageLayout& layout = output.stored_layout;
    const int64_t rows = int64_t{layout.height} * output.frames;
    HostBuffer pixels(rows * layout.row_bytes());
    GatherRows(result, 0, layout.row_bytes(), layout.row_bytes(), rows, pixels.data(),
               layout.row_bytes());
    RETURN_IF_ERROR(
        codec::ConvertToSrgb(output.host_profile, layout, rows, pixels.data(), should_stop));
    result = std::move(pixels).ToCord();
  }
  if (!output.encoding) return result;
  if (output.form == ResultForm::kJpegScan) {
    return FinishJpeg(output.gpu_style, std::move(result), *output.encoding);
  }
  if (output.form == ResultForm::kPngData) {
    return FinishPng(output.stored_layout, std::move(result), *output.encoding);
  }
  EncodeOptions options = *output.encoding;
  options.yuv_planes = output.form == ResultForm::kWebpPlanes;
  if (options.preserve) options.source_file = source_file.Flatten();
  if (output.touched_units) options.touched_units = *output.touched_units;
  const auto* pixels = reinterpret_cast<const uint8_t*>(result.Flatten().data());
  if (output.form == ResultForm::kJpegCoefficients) {
    const Coefficients coefficients(output.gpu_style.frame, const_cast<uint8_t*>(pixels));
    return codec::CodeLikeSource(output.gpu_style.frame, coefficients, options, should_stop);
  }
  return Encode(output.stored_layout, pixels, options, should_stop);
}

absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source) {
  RETURN_IF_ERROR(CheckEnum(output.format(), "output.format"));
  if (output.quality() != 0)
    RETURN_IF_ERROR(CheckRange(output.quality(), 1, 100, "output.quality"));
  RETURN_IF_ERROR(CheckEnum(output.subsampling(), "output.subsampling"));
  RETURN_IF_ERROR(CheckEnum(output.effort(), "output.effort"));
  if (output.preserve() && (output.quality() != 0 || output.subsampling() != 0)) {
    return Invalid("output.preserve keeps the source's settings, so it cannot go with ",
                   output.quality() != 0 ? "quality" : "subsampling");
  }
  const bool follows_source = output.format() == v1::IMAGE_FORMAT_UNSPECIFIED;
  if (output.format() == v1::IMAGE_FORMAT_RAW || (follows_source && !source)) {
    if (source) RETURN_IF_ERROR(CheckNothingIsLost(*source, std::nullopt, output.srgb()));
    return std::nullopt;
  }
  EncodeOptions options;
  options.format =
      follows_source
          ? DefaultOutputFormat(*source)
          : FindFormat(v1::ImageFormat_Name(output.format()).substr(kFormatPrefix.size())).value();
  if (output.quality() != 0) options.quality = static_cast<int>(output.quality());
  if (output.subsampling() == v1::SUBSAMPLING_YUV422) options.jpeg_sampling = {2, 1};
  if (output.subsampling() == v1::SUBSAMPLING_YUV444) options.jpeg_sampling = {1, 1};
  if (source) {
    RETURN_IF_ERROR(CheckNothingIsLost(*source, options.format, output.srgb()));
    options.hdr = source->hdr;
    options.density = source->density;
    options.animation = source->animation;
    options.lossless_webp = source->lossless_webp && output.quality() == 0;
    options.icc_profile = source->icc_profile;
    options.preserve = output.preserve() && options.format == source->format &&
                       (options.format != FileFormat::kJpeg || source->jpeg_unit);
  }
  // A source was most likely saved with care, and a result that is like it should be no larger.
  options.small = options.preserve || output.effort() == v1::EFFORT_SMALL;
  return options;
}

absl::StatusOr<KeptFields> ChooseKeptFields(const v1::Output& output) {
  KeptFields fields;
  for (const int kind : output.keep()) {
    if (kind == v1::METADATA_UNSPECIFIED || !v1::Metadata_IsValid(kind)) {
      return Invalid("output.keep has the unknown value ", kind);
    }
    fields.capture |= kind == v1::METADATA_CAPTURE;
    fields.location |= kind == v1::METADATA_LOCATION;
    fields.panorama |= kind == v1::METADATA_PANORAMA;
  }
  return fields;
}

v1::ImageFormat ToProto(FileFormat format) {
  v1::ImageFormat value = v1::IMAGE_FORMAT_UNSPECIFIED;
  v1::ImageFormat_Parse(absl::StrCat(kFormatPrefix, absl::AsciiStrToUpper(Name(format))), &value);
  return value;
}

}  // namespace gridfill
