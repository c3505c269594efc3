#include "client/cli/gateway/urls/source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace gridfill {

// Some origins take a backslash for a slash, or "..;" for "..", or decode a path twice.
bool IsPlainPath(std::string_view path) {
  const auto is_plain = [](std::string_view text) {
    for (const std::string_view name : absl::StrSplit(text, '/')) {
      if (name.empty() || name == "." || name.starts_with("..")) return false;
    }
    return !absl::StrContains(text, '\\') && std::ranges::none_of(text, absl::ascii_iscntrl);
  };
  return is_plain(path) && is_plain(PercentDecoded(path));
}

}  // namespace gridfill
