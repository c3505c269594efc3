#include "client/cli/gateway/request.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/words/chain.h"
#include "client/cli/words/values.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

absl::Status AddWord(ChainBuilder& chain, std::string_view name, std::string_view value) {
  if (IsSameName(name, "to"))
    return Invalid("to: a reply is one image, so send a request for each");
  // Clients cut a URL at '#', which also loses the regions that follow the colour.
  if ((IsSameName(name, "fill") && value.empty()) || value.ends_with("background="))
    return Invalid(name, ": it needs a colour. In a URL, write #RRGGBB as RRGGBB or %23RRGGBB");
  return chain.Add(name, value);
}

// A wildcard does not count, as browsers without these formats send one too.
bool Lists(std::string_view accept, std::string_view type) {
  return std::ranges::any_of(SplitList(accept), [&](std::string_view item) {
    const std::vector<std::string_view> parts = SplitList(item, ';');
    const auto refuses = [](std::string_view part) {
      double weight = 1;
      return absl::StartsWithIgnoreCase(part, "q=") && absl::SimpleAtod(part.substr(2), &weight) &&
             weight == 0;
    };
    return !parts.empty() && absl::EqualsIgnoreCase(parts[0], type) &&
           std::ranges::none_of(parts, refuses);
  });
}

v1::ImageFormat BestFormat(std::string_view accept, bool lossless) {
  if (!lossless && Lists(accept, "image/avif")) return v1::IMAGE_FORMAT_AVIF;
  if (Lists(accept, "image/webp")) return v1::IMAGE_FORMAT_WEBP;
  return lossless ? v1::IMAGE_FORMAT_PNG : v1::IMAGE_FORMAT_UNSPECIFIED;
}

}  // namespace

std::vector<Query::Wanted> Query::OtherImages() {
  std::vector<Wanted> wanted;
  const auto add = [&](v1::Image* image) {
    wanted.push_back({std::string(image->encoded()), image});
  };
  for (v1::Step& step : *request.mutable_steps()) {
    if (step.has_mask()) add(step.mutable_mask());
    if (step.has_overlay()) add(step.mutable_overlay()->mutable_image());
  }
  return wanted;
}

absl::StatusOr<Query> ReadQuery(std::string_view query, std::string_view accept) {
  static constexpr int kMostImages = 32;  // as many as a chain has steps
  ChainBuilder chain([count = 0](std::string_view name) mutable -> absl::StatusOr<absl::Cord> {
    if (++count > kMostImages) return Invalid("the query names more than ", kMostImages, " images");
    return absl::Cord(name);
  });
  bool follows_accept = false;
  for (const auto& [name, value] : ParseQuery(query)) {
    const bool automatic = IsSameName(name, "format") && IsSameName(value, "auto");
    follows_accept |= automatic;
    // Any format stands in for it, so that a second one is refused as usual.
    RETURN_IF_ERROR(AddWord(chain, name, automatic ? "png" : value));
  }
  absl::StatusOr<v1::ProcessRequest> request = chain.Build();
  if (!request.ok()) return request.status();
  v1::Output& output = *request->mutable_outputs(0)->mutable_output();
  if (output.format() == v1::IMAGE_FORMAT_RAW)
    return Invalid("format: a reply is a file, so it cannot be raw pixels");
  if (follows_accept) output.set_format(BestFormat(accept, output.lossless()));
  return Query{*std::move(request), follows_accept};
}

absl::StatusOr<v1::InspectRequest> ReadInspectQuery(std::string_view query) {
  v1::InspectRequest request;
  const auto& first_frame = *v1::InspectRequest::descriptor()->FindFieldByName("first_frame");
  for (const auto& [name, value] : ParseQuery(query)) {
    if (!IsSameName(name, first_frame.name()))
      return Invalid(name, ": /inspect takes only first-frame");
    const absl::Status status = SetFromText(request, first_frame, value);
    if (!status.ok()) return Invalid(name, ": ", status.message());
  }
  return request;
}

}  // namespace gridfill
