#include "client/cli/redact/job.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/boxes/regions.h"
#include "client/cli/escape.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

constexpr size_t kMostNamed = 20;

// As the box file has them, so that an image that was never read has its boxes too.
Json AsJson(const boxes::ImageBoxes& own) {
  Json all = Json::array();
  for (const auto& [start, end, place] : own.boxes) {
    all.push_back(
        {{"x", start.x}, {"y", start.y}, {"width", end.x - start.x}, {"height", end.y - start.y}});
  }
  for (const boxes::Polygon& polygon : own.polygons) {
    Json& points = all.emplace_back()["points"];
    for (const auto& [x, y] : polygon.points) points.push_back({{"x", x}, {"y", y}});
  }
  if (own.in_fractions) {
    for (Json& box : all) box["in_fractions"] = true;
  }
  return all;
}

std::string Named(std::string_view heading, const std::vector<const ImageFile*>& files) {
  if (files.empty()) return "";
  std::string text = absl::StrCat(heading, ": ", files.size(), "\n");
  for (size_t i = 0; i < std::min(files.size(), kMostNamed); ++i) {
    absl::StrAppend(&text, "  ", Printable(files[i]->input.string()), "\n");
  }
  if (files.size() <= kMostNamed) return text;
  return absl::StrCat(text, "  and ", files.size() - kMostNamed,
                      " more, which --review and --json show\n");
}

}  // namespace

absl::StatusOr<v1::ProcessResponse> RedactJob::Call(const ImageFile& file, const absl::Cord& image,
                                                    const CallOptions& call) const {
  const boxes::ImageBoxes& own = BoxesOf(file);
  RETURN_IF_ERROR(boxes::CheckListed(own));
  v1::ProcessRequest request = RequestFor(file);
  request.mutable_image()->set_encoded(image);
  // Regions that are set but empty filter no pixel, which is what an image with no boxes needs.
  v1::Step& step = *request.mutable_steps(0);
  step.mutable_regions()->MergeFrom(boxes::ToRegions(own, arguments_.shape));
  absl::StatusOr<v1::ProcessResponse> response = session_.client.Process(request, call);
  if (!response.ok()) return boxes::WithPlace(own, response.status());

  const v1::Source& source = response->source();
  RETURN_IF_ERROR(boxes::CheckSize(own, boxes::SizeAsSeen(source, step.coordinates())));
  if (source.frames() > 1 && own.count() > 0 && !arguments_.all_frames) {
    return absl::FailedPreconditionError(
        absl::StrCat("it has ", source.frames(),
                     " frames, and what its boxes hide may move. Pass --first-frame ",
                     "to keep only the first, or --all-frames if the boxes hold for all"));
  }
  return response;
}

absl::Status RedactJob::TryOptions(const v1::Image& image) const {
  v1::ProcessRequest request = request_;
  v1::Rect& pixel = *request.mutable_steps(0)->mutable_regions()->add_rects();
  pixel.set_width(1);
  pixel.set_height(1);
  return TryRequest(std::move(request), image);
}

std::string RedactJob::Options(const ImageFile& file) const {
  const boxes::ImageBoxes& own = BoxesOf(file);
  const boxes::ImageSize stated = own.stated_size.value_or(boxes::ImageSize());
  // Journals also hold results that hid too little, and this mark keeps those from counting as
  // done. Their polygons did not grow, or they were animations or cut-outs, which no JPEG is. In
  // place the original is gone, so only polygons are worth another filter.
  const auto may_move_or_be_clear = [](const OutputFile& output) {
    return !output.replaces_input && output.format != v1::IMAGE_FORMAT_JPEG;
  };
  const bool marked =
      !own.polygons.empty() || std::ranges::any_of(file.outputs, may_move_or_be_clear);
  return absl::StrCat(AsJson(own).dump(), stated.width, "x", stated.height, " ", arguments_.shape,
                      " ", arguments_.grow_is_given, FileJob::Options(file), marked ? " 2" : "",
                      own.is_unlisted ? " unlisted" : "");
}

Json RedactJob::Boxes(const ImageFile& file, int output) const {
  Json all = AsJson(BoxesOf(file));
  for (const Json& box : FileJob::Boxes(file, output)) all.push_back(box);
  return all;
}

std::string RedactJob::Remark(const std::vector<Outcome>& outcomes) const {
  size_t hidden = 0;
  std::vector<const ImageFile*> with_none, turned;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i].has_results()) continue;
    hidden += found_.images[i].count();
    if (found_.images[i].count() == 0) with_none.push_back(&list_.images[i]);
    if (outcomes[i].was_stored_turned()) turned.push_back(&list_.images[i]);
  }
  std::string text = absl::StrCat("Boxes hidden: ", hidden, "\n");
  if (!arguments_.choice.classes.empty()) {
    absl::StrAppend(&text, "Boxes dropped by --class: ", found_.dropped.by_class, "\n");
  }
  if (arguments_.choice.min_score) {
    absl::StrAppend(&text, "Boxes dropped by --min-score: ", found_.dropped.by_score, "\n");
  }
  return text + Named("Images with no boxes", with_none) +
         Named("Images stored turned, whose boxes may be in the wrong place", turned);
}

const boxes::ImageBoxes& RedactJob::BoxesOf(const ImageFile& file) const {
  return found_.images[&file - list_.images.data()];
}

}  // namespace gridfill
