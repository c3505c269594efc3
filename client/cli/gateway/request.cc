#include "client/cli/gateway/request.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/words/chain.h"
#include "client/cli/words/values.h"

namespace gridfill {
namespace {

absl::Status Invalid(const auto&... message) {
  return absl::InvalidArgumentError(absl::StrCat(message...));
}

absl::Status AddWord(ChainBuilder& chain, const NamedValue& word) {
  const auto& [name, value] = word;
  if (IsSameName(name, "to"))
    return Invalid("to: a reply is one image, so send a request for each");
  // Clients cut a URL at '#', which also loses the regions that follow the colour.
  if (IsSameName(name, "fill") && value.empty()) {
    return Invalid("fill: it needs a colour. In a URL, write #RRGGBB as %23RRGGBB");
  }
  return chain.Add(name, value);
}

absl::StatusOr<std::string> TakeImage(std::vector<NamedValue> parts) {
  if (parts.size() > 1) {
    const auto quote = [](std::string* text, const NamedValue& part) {
      absl::StrAppend(text, "\"", part.first, "\"");
    };
    return Invalid("the form has the fields ", absl::StrJoin(parts, ", ", quote),
                   ", but takes one image. Steps go in the query, where mask=FIELD names a mask");
  }
  // Every image file has a zero byte. Text has none, and curl's -d drops them.
  if (parts.empty() || !absl::StrContains(parts[0].second, '\0')) {
    return Invalid(
        "the request holds no image. Send a file's bytes and not its name, a URL or ",
        "base64. With curl, use --data-binary @photo.jpg or -F image=@photo.jpg, not -d");
  }
  return std::move(parts[0].second);
}

}  // namespace

absl::StatusOr<v1::ProcessRequest> ProcessRequestFor(const std::vector<NamedValue>& query,
                                                     std::vector<NamedValue> parts,
                                                     int64_t max_mask_bytes) {
  std::set<std::string> masks;
  int64_t mask_bytes = 0;
  ChainBuilder chain([&](std::string_view name) -> absl::StatusOr<std::string> {
    if (name.empty() || std::ranges::count(parts, name, &NamedValue::first) != 1) {
      return Invalid("it must name one field of a form upload, and \"", name, "\" does not");
    }
    const std::string& file = std::ranges::find(parts, name, &NamedValue::first)->second;
    mask_bytes += std::ssize(file);
    if (mask_bytes > max_mask_bytes) {
      return Invalid("the steps' masks add up to more than the gateway's --max-body-mib");
    }
    masks.emplace(name);
    return file;
  });
  for (const NamedValue& word : query) {
    if (absl::Status status = AddWord(chain, word); !status.ok()) return status;
  }
  absl::StatusOr<v1::ProcessRequest> request = chain.Build();
  if (!request.ok()) return request;
  if (request->outputs(0).output().format() == v1::IMAGE_FORMAT_RAW) {
    return Invalid("format: a reply is a file, so it cannot be raw pixels");
  }
  std::erase_if(parts, [&](const NamedValue& part) { return masks.contains(part.first); });
  absl::StatusOr<std::string> image = TakeImage(std::move(parts));
  if (!image.ok()) return image.status();
  request->mutable_image()->set_encoded(absl::Cord(*std::move(image)));
  return request;
}

absl::StatusOr<v1::InspectRequest> InspectRequestFor(const std::vector<NamedValue>& query,
                                                     std::vector<NamedValue> parts) {
  v1::InspectRequest request;
  const auto& first_frame = *v1::InspectRequest::descriptor()->FindFieldByName("first_frame");
  for (const auto& [name, value] : query) {
    if (!IsSameName(name, first_frame.name()))
      return Invalid(name, ": /inspect takes only first-frame");
    const absl::Status status = SetFromText(request, first_frame, value);
    if (!status.ok()) return Invalid(name, ": ", status.message());
  }
  absl::StatusOr<std::string> image = TakeImage(std::move(parts));
  if (!image.ok()) return image.status();
  request.mutable_image()->set_encoded(absl::Cord(*std::move(image)));
  return request;
}

}  // namespace gridfill
