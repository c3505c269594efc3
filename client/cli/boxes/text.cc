#include "client/cli/boxes/text.h"

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

constexpr double kMaxNumber = 1e9;
constexpr size_t kMaxListed = 5;

bool IsUtf8(const std::string& bytes) {
  UErrorCode error = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, bytes.c_str(), -1, &error);
  // UTF-16 without a byte-order mark is valid UTF-8, but for its NULs.
  return error != U_INVALID_CHAR_FOUND && bytes.find('\0') == std::string::npos;
}

}  // namespace

absl::StatusOr<std::string> ReadText(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  char buffer[1 << 16];
  while (file.read(buffer, sizeof buffer) || file.gcount() > 0) bytes.append(buffer, file.gcount());
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  if (!IsUtf8(bytes))
    return Invalid(path.string(), ": is not UTF-8, or holds a NUL: save it as UTF-8 text");
  return absl::StrReplaceAll(absl::StripPrefix(bytes, "\xEF\xBB\xBF"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::string Folded(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  std::string folded;
  icu::Normalizer2::getNFKCInstance(error)
      ->normalize(icu::UnicodeString::fromUTF8(text), error)
      .foldCase()
      .toUTF8String(folded);
  absl::StripAsciiWhitespace(&folded);
  return folded;
}

std::optional<double> ParseNumber(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool good = error == std::errc() && end == text.data() + text.size();
  return good && std::abs(value) <= kMaxNumber ? std::optional(value) : std::nullopt;
}

std::optional<double> ParseEitherMark(std::string_view text) {
  return ParseNumber(absl::StrReplaceAll(text, {{",", "."}}));
}

std::string LabelKey(std::string_view label) {
  const std::optional<double> number = ParseNumber(label);
  if (number && *number == std::floor(*number)) return absl::StrCat(static_cast<int>(*number));
  return std::string(absl::StripSuffix(Folded(label), "."));
}

std::optional<ImageSize> StatedSize(std::optional<double> width, std::optional<double> height) {
  if (width.value_or(0) <= 0 || height.value_or(0) <= 0) return std::nullopt;
  return ImageSize{static_cast<int>(*width), static_cast<int>(*height)};
}

std::string Listed(const std::vector<std::string>& names) {
  if (names.empty()) return "none";
  const size_t shown = std::min(names.size(), kMaxListed);
  return absl::StrCat(
      "'", absl::StrJoin(std::span(names).first(shown), "', '"), "'",
      shown < names.size() ? absl::StrCat(" and ", names.size() - shown, " more") : "");
}

}  // namespace gridfill::boxes
