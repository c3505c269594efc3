// `gridfill redact`: hides each image's own boxes.
#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/run/run.h"

namespace gridfill {
namespace {

// The Python client has the same defaults. docs/redaction.md gives the reasons.
constexpr int kCells = 4;
constexpr double kGrow = 0.3;

constexpr int kMaxSide = 65'535;

class RedactJob : public FileJob {
 public:
  // `boxes` has an entry for each image of the list.
  RedactJob(const Session& session, const RedactArguments& arguments, const FileList& list,
            std::vector<boxes::ImageBoxes> boxes)
      : FileJob(session, {}), arguments_(arguments), list_(list), boxes_(std::move(boxes)) {}

  absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                           const CallOptions& call) const override {
    const boxes::ImageBoxes& own = BoxesOf(file);
    std::optional<boxes::ImageSize> size;
    if (own.in_fractions && own.count() > 0) {
      const absl::StatusOr<boxes::ImageSize> measured = Measure(image);
      if (!measured.ok()) return measured.status();
      size = *measured;
    }
    absl::StatusOr<v1::Regions> regions =
        own.count() > 0 ? boxes::ToRegions(own, size) : v1::Regions();
    if (!regions.ok()) return regions.status();
    v1::ProcessRequest request = RequestFor(*std::move(regions), file.outputs.front().format);
    request.mutable_image()->set_encoded(image);
    absl::StatusOr<v1::ProcessResponse> response = session_.client.Process(request, call);
    if (!response.ok() || response->results().empty()) return response;
    const v1::Result& result = response->results(0);
    absl::Status fits =
        boxes::CheckSize(own, AsTheBoxesSee(result.width(), result.height(), *response));
    if (!fits.ok()) return fits;
    return response;
  }

  absl::Status TryOptions(const v1::Image& image) const override {
    v1::Regions regions;
    v1::Rect& pixel = *regions.add_rects();
    pixel.set_width(1);
    pixel.set_height(1);
    v1::ProcessRequest request = RequestFor(std::move(regions), v1::IMAGE_FORMAT_UNSPECIFIED);
    *request.mutable_image() = image;
    return session_.client.Process(request, session_.call).status();
  }

  std::string Options(const ImageFile& file) const override {
    const boxes::ImageSize stated = BoxesOf(file).stated_size.value_or(boxes::ImageSize());
    return absl::StrCat(Boxes(file, 0).dump(), stated.width, "x", stated.height, " ",
                        arguments_.shape, " ", arguments_.grow.has_value(),
                        RequestFor({}, file.outputs.front().format).SerializeAsString());
  }

  // As the box file has them, so that an image that was never read has its boxes too.
  Json Boxes(const ImageFile& file, int) const override {
    const boxes::ImageBoxes& own = BoxesOf(file);
    Json all = Json::array();
    for (const auto& [start, end] : own.boxes) {
      all.push_back({{"x", start.x},
                     {"y", start.y},
                     {"width", end.x - start.x},
                     {"height", end.y - start.y}});
    }
    for (const std::vector<boxes::Point>& polygon : own.polygons) {
      Json& points = all.emplace_back()["points"];
      for (const auto& [x, y] : polygon) points.push_back({{"x", x}, {"y", y}});
    }
    if (own.in_fractions) {
      for (Json& box : all) box["in_fractions"] = true;
    }
    return all;
  }

  std::string Remark() const override {
    const auto count = std::ranges::count(boxes_, 0U, &boxes::ImageBoxes::count);
    return count == 0 ? "" : absl::StrCat("Images with no boxes: ", count, "\n");
  }

 private:
  const boxes::ImageBoxes& BoxesOf(const ImageFile& file) const {
    return boxes_[&file - list_.images.data()];
  }

  // Regions that are set but empty filter no pixel, which is what an image with no boxes needs.
  v1::ProcessRequest RequestFor(v1::Regions regions, v1::ImageFormat format) const {
    for (v1::Rect& rect : *regions.mutable_rects()) rect.set_shape(arguments_.shape);
    // A concave polygon that is scaled up no longer covers all that it did.
    regions.set_grow(arguments_.grow.value_or(regions.polygons().empty() ? kGrow : 0));
    regions.set_feather(arguments_.feather);
    v1::ProcessRequest request;
    v1::Step& step = *request.add_steps() = arguments_.filter;
    if (step.operation_case() == v1::Step::OPERATION_NOT_SET) {
      step.mutable_pixelate()->set_cells(kCells);
    }
    *step.mutable_regions() = std::move(regions);
    v1::Output& output = *request.add_outputs()->mutable_output() = arguments_.output;
    output.set_preserve(true);
    output.set_format(format);
    return request;
  }

  // Asks the server to shrink the image to one row, and to one column. No side grows, so they are
  // as long as the image's sides. The size thus comes from the decoder that places the boxes.
  absl::StatusOr<boxes::ImageSize> Measure(const absl::Cord& image) const {
    v1::ProcessRequest request;
    request.mutable_image()->set_encoded(image);
    for (const auto& [width, height] : {std::pair(kMaxSide, 1), std::pair(1, kMaxSide)}) {
      v1::Branch& branch = *request.add_outputs();
      branch.mutable_output()->set_format(v1::IMAGE_FORMAT_PNG);
      v1::Resize& resize = *branch.add_steps()->mutable_resize();
      resize.set_max_width(width);
      resize.set_max_height(height);
      resize.set_fit(v1::FIT_EXACT);
      resize.set_filter(v1::RESIZE_FILTER_AREA);
    }
    const auto response = session_.client.Process(request, session_.call);
    if (!response.ok()) return response.status();
    if (response->results_size() != 2) return absl::InternalError("the server gave no size");
    return AsTheBoxesSee(response->results(0).width(), response->results(1).height(), *response);
  }

  // Takes the upright size. EXIF orientations from 5 up swap the sides.
  boxes::ImageSize AsTheBoxesSee(int width, int height, const v1::ProcessResponse& reply) const {
    const bool swap = arguments_.filter.coordinates() == v1::COORDINATES_STORED &&
                      reply.orientation_applied() >= 5;
    return swap ? boxes::ImageSize{height, width} : boxes::ImageSize{width, height};
  }

  const RedactArguments& arguments_;
  const FileList& list_;
  const std::vector<boxes::ImageBoxes> boxes_;
};

}  // namespace

absl::Status RunRedact(const Session& session, RedactArguments arguments) {
  arguments.run.targets.front().preserve = true;
  arguments.run.other_inputs = {arguments.boxes, arguments.choice.coco_images};
  const absl::StatusOr<FileList> list = ListFiles(arguments.run);
  if (!list.ok()) return list.status();
  std::vector<std::filesystem::path> images(list->images.size());
  std::ranges::transform(list->images, images.begin(), &ImageFile::input);
  // Boxes that match no image stop the whole run: theirs may be there under another name, and would
  // be written unredacted.
  auto boxes = boxes::ReadBoxes(arguments.boxes, images, arguments.choice);
  if (!boxes.ok()) return boxes.status();
  if (absl::Status status = MakeOutputFolders(*list); !status.ok()) return status;
  return RunFiles(session, arguments.run, *list,
                  RedactJob(session, arguments, *list, *std::move(boxes)));
}

}  // namespace gridfill
