#include "server/plan/outputs.h"

#include "absl/strings/ascii.h"
#include "server/ops/context.h"

namespace gridfill {
namespace {

// The proto's formats and the codecs are matched by name, so that a new codec needs no table here.
constexpr std::string_view kFormatPrefix = "IMAGE_FORMAT_";

}  // namespace

absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source) {
  RETURN_IF_ERROR(CheckEnum(output.format(), "output.format"));
  if (output.quality() != 0)
    RETURN_IF_ERROR(CheckRange(output.quality(), 1, 100, "output.quality"));
  const bool follows_source = output.format() == v1::IMAGE_FORMAT_UNSPECIFIED;
  if (output.format() == v1::IMAGE_FORMAT_RAW || (follows_source && !source)) return std::nullopt;
  EncodeOptions options;
  options.format =
      follows_source
          ? DefaultOutputFormat(source->format)
          : FindOutputFormat(v1::ImageFormat_Name(output.format()).substr(kFormatPrefix.size()))
                .value();
  if (output.quality() != 0) options.quality = static_cast<int>(output.quality());
  if (source) {
    options.lossless_webp = source->lossless_webp && output.quality() == 0;
    options.icc_profile = source->icc_profile;
  }
  return options;
}

v1::ImageFormat ToProto(FileFormat format) {
  v1::ImageFormat value = v1::IMAGE_FORMAT_UNSPECIFIED;
  v1::ImageFormat_Parse(absl::StrCat(kFormatPrefix, absl::AsciiStrToUpper(Name(format))), &value);
  return value;
}

}  // namespace gridfill
