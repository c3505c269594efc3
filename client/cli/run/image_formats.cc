#include "client/cli/run/image_formats.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace gridfill {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kFormatPrefix = "IMAGE_FORMAT_";
constexpr v1::ImageFormat kOutputFormats[] = {v1::IMAGE_FORMAT_JPEG, v1::IMAGE_FORMAT_PNG,
                                              v1::IMAGE_FORMAT_WEBP, v1::IMAGE_FORMAT_GIF,
                                              v1::IMAGE_FORMAT_AVIF};

struct Signature {
  std::string_view start;  // '?' stands for any byte
  std::string_view format;
};

constexpr Signature kSignatures[] = {{"\xFF\xD8\xFF", "jpg"},  {"\x89PNG\r\n\x1A\n", "png"},
                                     {"RIFF????WEBP", "webp"}, {"GIF87a", "gif"},
                                     {"GIF89a", "gif"},        {"BM?????????????\0\0\0"sv, "bmp"},
                                     {"II*\0"sv, "tif"},       {"MM\0*"sv, "tif"},
                                     {"II+\0"sv, "tif"},       {"MM\0+"sv, "tif"},
                                     {"????ftypavi", "avif"},  {"????ftyphei", "heic"},
                                     {"????ftyphev", "heic"},  {"????ftypmif1", "heic"},
                                     {"????ftypmsf1", "heic"}, {"\xFF\x0A", "jxl"},
                                     {"????JXL \r\n", "jxl"}};

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::string Extension(const std::filesystem::path& path) {
  return path.has_extension() ? absl::AsciiStrToLower(path.extension().string().substr(1)) : "";
}

v1::ImageFormat OutputFormat(std::string_view extension) {
  if (IsOneOf(extension, {"jpeg", "jpe", "jfif", "mpo"})) return v1::IMAGE_FORMAT_JPEG;
  for (const v1::ImageFormat format : kOutputFormats) {
    if (extension == ExtensionOf(format)) return format;
  }
  return v1::IMAGE_FORMAT_UNSPECIFIED;
}

std::string ExtensionOf(v1::ImageFormat format) {
  if (format == v1::IMAGE_FORMAT_UNSPECIFIED) return "";
  if (format == v1::IMAGE_FORMAT_JPEG) return "jpg";
  return absl::AsciiStrToLower(v1::ImageFormat_Name(format).substr(kFormatPrefix.size()));
}

bool IsImageExtension(std::string_view extension) {
  return OutputFormat(extension) != v1::IMAGE_FORMAT_UNSPECIFIED ||
         IsOneOf(extension, {"tif", "tiff", "bmp", "heic", "heif", "jxl"});
}

bool IsCameraRawExtension(std::string_view extension) {
  return IsOneOf(extension, {"3fr", "arw", "cr2", "cr3", "dng", "erf", "iiq", "nef", "nrw", "orf",
                             "pef", "raf", "rw2", "sr2", "srw"});
}

std::string_view FormatOfContent(std::string_view start) {
  const auto fits = [](char pattern, char byte) { return pattern == '?' || pattern == byte; };
  for (const Signature& signature : kSignatures) {
    if (std::ranges::equal(signature.start, start.substr(0, signature.start.size()), fits)) {
      return signature.format;
    }
  }
  return "";
}

}  // namespace gridfill
