#include "client/cli/gateway/http/message.h"

#include <curl/curl.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cli/json.h"

namespace gridfill {

std::string HttpRequest::Header(std::string_view name) const {
  std::string joined;
  for (const auto& [own, value] : headers) {
    if (absl::EqualsIgnoreCase(own, name))
      absl::StrAppend(&joined, joined.empty() ? "" : ", ", value);
  }
  return joined;
}

std::string_view HttpRequest::query() const {
  return std::string_view(target).substr(std::min(path().size() + 1, target.size()));
}

HttpReply ErrorReply(const HttpRequest& request, absl::StatusCode code, int status,
                     std::string_view message) {
  const Json error = {
      {"code", absl::StatusCodeToString(code)}, {"message", message}, {"request_id", request.id}};
  HttpReply reply = {status,
                     "application/json",
                     absl::Cord(JsonLine(error)),
                     {{"Cache-Control", "no-store"}},
                     std::string(message)};
  if (status == 503) reply.headers.emplace_back("Retry-After", "1");
  return reply;
}

std::string PercentDecoded(std::string_view text) {
  if (text.empty()) return "";  // curl would take a length of 0 for a C string
  int size_bytes = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size_bytes),
      curl_free);
  return std::string(std::string_view(decoded.get(), size_bytes));
}

std::vector<NamedValue> ParseQuery(std::string_view query) {
  std::vector<NamedValue> parameters;
  const std::string spaced = absl::StrReplaceAll(query, {{"+", " "}});
  for (const std::string_view item : absl::StrSplit(spaced, '&', absl::SkipEmpty())) {
    const NamedValue coded = absl::StrSplit(item, absl::MaxSplits('=', 1));
    parameters.emplace_back(PercentDecoded(coded.first), PercentDecoded(coded.second));
  }
  return parameters;
}

std::vector<std::string_view> SplitList(std::string_view header, char separator) {
  std::vector<std::string_view> items = absl::StrSplit(header, separator, absl::SkipWhitespace());
  for (std::string_view& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

}  // namespace gridfill
