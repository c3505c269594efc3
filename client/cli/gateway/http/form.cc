#include "client/cli/gateway/http/form.h"

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gridfill {
namespace {

constexpr size_t kMaxFields = 64;
constexpr size_t kMaxFieldHeadBytes = 8192;
constexpr size_t kMaxBoundaryBytes = 200;

absl::Status NotValid(std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("the form is not valid: ", why));
}

// From a header such as `form-data; name="image"`.
std::string_view Parameter(std::string_view header, std::string_view name) {
  for (const std::string_view item : SplitList(header, ';')) {
    const std::pair<std::string_view, std::string_view> halves =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (absl::EqualsIgnoreCase(halves.first, name))
      return absl::StripSuffix(absl::StripPrefix(halves.second, "\""), "\"");
  }
  return "";
}

std::string_view NameIn(std::string_view head) {
  for (const std::string_view line : SplitList(head, '\n')) {
    if (absl::StartsWithIgnoreCase(line, "Content-Disposition:")) return Parameter(line, "name");
  }
  return "";
}

// Unlike string_view's own search, memmem takes linear time whatever the bytes are.
size_t Find(std::string_view text, std::string_view wanted) {
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace

absl::StatusOr<std::vector<FormField>> FieldsOf(HttpRequest& request) {
  const std::string type = request.Header("Content-Type");
  if (!absl::StartsWithIgnoreCase(type, "multipart/form-data"))
    return std::vector<FormField>{{"", request.body}};
  const std::string_view boundary = Parameter(type, "boundary");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes)
    return NotValid("its Content-Type needs a boundary of up to 200 bytes");
  const std::string delimiter = absl::StrCat("\r\n--", boundary);
  request.body.Prepend("\r\n");  // so that the first boundary looks like the others
  const std::string_view body = request.body.Flatten();

  std::vector<FormField> fields;
  size_t start = Find(body, delimiter);
  if (start == std::string_view::npos) return NotValid("it lacks its boundary");
  for (start += delimiter.size(); !body.substr(start).starts_with("--");) {
    const size_t size_bytes = Find(body.substr(start), delimiter);
    if (size_bytes == std::string_view::npos) return NotValid("it is cut short");
    const size_t head_bytes =
        Find(body.substr(start, std::min(size_bytes, kMaxFieldHeadBytes)), "\r\n\r\n");
    if (head_bytes == std::string_view::npos) return NotValid("a field's headers have no end");
    if (fields.size() == kMaxFields)
      return NotValid(absl::StrCat("it has more than ", kMaxFields, " fields"));
    fields.push_back({std::string(NameIn(body.substr(start, head_bytes))),
                      request.body.Subcord(start + head_bytes + 4, size_bytes - head_bytes - 4)});
    start += size_bytes + delimiter.size();
  }
  return fields;
}

}  // namespace gridfill
