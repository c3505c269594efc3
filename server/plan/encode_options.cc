#include "server/plan/encode_options.h"

#include <array>
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "server/codec/formats.h"
#include "server/ops/context.h"

namespace gridfill {
namespace {

// The proto's formats and the codecs are matched by name, so that a new codec needs no table here.
constexpr std::string_view kFormatPrefix = "IMAGE_FORMAT_";

// Such as "PNG or WebP".
std::string FormatsThat(bool codec::Encoder::* holds) {
  std::vector<std::string_view> names;
  for (const FileFormat format : kFormats) {
    const codec::Encoder* encoder = codec::CodecOf(format).encoder;
    if (encoder != nullptr && encoder->*holds) names.push_back(Name(format));
  }
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " or ", names.back());
}

absl::Status CannotHoldFrames(std::string_view name, const FileInfo& source) {
  return Invalid("output.format is ", name, ", which cannot hold an animated ", Name(source.format),
                 ": ask for ", FormatsThat(&codec::Encoder::holds_animation),
                 ", or set first_frame");
}

}  // namespace

bool IsFile(const v1::Output& output, const std::optional<FileInfo>& source) {
  return output.format() == v1::IMAGE_FORMAT_UNSPECIFIED ? source.has_value()
                                                         : output.format() != v1::IMAGE_FORMAT_RAW;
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
  if (output.lossless() && output.quality() != 0)
    return Invalid("output.lossless cannot go with quality");
  const bool animated = source && source->animation.frames() > 1;
  if (!IsFile(output, source)) {
    if (animated) return CannotHoldFrames("RAW", *source);
    return std::nullopt;
  }
  const std::string_view name =
      std::string_view(v1::ImageFormat_Name(output.format())).substr(kFormatPrefix.size());
  const std::optional<FileFormat> format = source && output.format() == v1::IMAGE_FORMAT_UNSPECIFIED
                                               ? DefaultOutputFormat(*source)
                                               : FindFormat(name);
  const codec::Encoder* encoder = format ? codec::CodecOf(*format).encoder : nullptr;
  if (encoder == nullptr) return Invalid("output.format is ", name, ", which cannot be written");
  if (animated && !encoder->holds_animation) return CannotHoldFrames(Name(*format), *source);
  if (output.lossless() && !encoder->holds_lossless) {
    return Invalid("output.lossless needs ", FormatsThat(&codec::Encoder::holds_lossless),
                   ", but the result is ", Name(*format));
  }
  EncodeOptions options = {*format, output.quality() == 0 ? encoder->default_quality
                                                          : static_cast<int>(output.quality())};
  if (output.subsampling() == v1::SUBSAMPLING_YUV422) options.chroma_sampling = {2, 1};
  if (output.subsampling() == v1::SUBSAMPLING_YUV444) options.chroma_sampling = {1, 1};
  if (source) {
    options.hdr = source->hdr;
    options.density = source->density;
    options.animation = source->animation;
    options.lossless = source->lossless && output.quality() == 0;
    if (output.quality() == 0) options.palette_file = source->palette_file;
    options.icc_profile = source->icc_profile;
    options.preserve = output.preserve() && options.format == source->format && source->preservable;
  }
  options.lossless |= output.lossless();
  // `preserve` implies EFFORT_SMALL, to keep the file from growing.
  options.small = options.preserve || output.effort() == v1::EFFORT_SMALL;
  return options;
}

absl::StatusOr<ImageLayout> ChooseLayout(const v1::Output& output, ImageLayout layout,
                                         const std::optional<EncodeOptions>& options) {
  RETURN_IF_ERROR(CheckEnum(output.pixel_format(), "output.pixel_format"));
  RETURN_IF_ERROR(CheckEnum(output.sample_type(), "output.sample_type"));
  const codec::Encoder* encoder = options ? codec::CodecOf(options->format).encoder : nullptr;
  const auto refuse = [&](std::string_view field, std::string_view what) {
    return Invalid("output.", field, " asks for ", what, ", which a ", Name(options.value().format),
                   " file cannot hold");
  };
  if (output.pixel_format() != v1::PIXEL_FORMAT_UNSPECIFIED) {
    layout.format = static_cast<PixelFormat>(output.pixel_format() - 1);
    if (encoder != nullptr && layout.blue_first()) return refuse("pixel_format", "blue first");
    if (encoder != nullptr && layout.has_alpha() && !encoder->holds_alpha)
      return refuse("pixel_format", "alpha");
  }
  if (output.sample_type() != v1::SAMPLE_TYPE_UNSPECIFIED) {
    layout.sample_bytes = output.sample_type() == v1::SAMPLE_TYPE_U16 ? 2 : 1;
    if (encoder != nullptr && layout.sample_bytes == 2 && !encoder->holds_16_bits)
      return refuse("sample_type", "16 bits");
  }
  return layout;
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
  // Every call asks several times, so the names are looked up once.
  static const auto values = [] {
    std::array<v1::ImageFormat, std::size(kFormats)> all = {};
    for (const FileFormat own : kFormats) {
      v1::ImageFormat_Parse(absl::StrCat(kFormatPrefix, absl::AsciiStrToUpper(ShortName(own))),
                            &all[static_cast<int>(own)]);
    }
    return all;
  }();
  return values[static_cast<int>(format)];
}

}  // namespace gridfill
