// `gridfill blur`: a short way to type a resize and one filter.
#include <sstream>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/run/run.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

v1::Step FilterOf(const v1::BlurRequest& blur) {
  v1::Step step;
  if (blur.has_gaussian()) *step.mutable_gaussian() = blur.gaussian();
  if (blur.has_box()) *step.mutable_box() = blur.box();
  if (blur.has_pixelate()) *step.mutable_pixelate() = blur.pixelate();
  if (blur.has_fill()) *step.mutable_fill() = blur.fill();
  step.set_border(blur.border());
  step.set_alpha(blur.alpha());
  if (blur.has_regions()) *step.mutable_regions() = blur.regions();
  if (blur.has_mask()) *step.mutable_mask() = blur.mask();
  if (blur.has_regions() || blur.has_mask()) step.set_coordinates(blur.coordinates());
  return step;
}

v1::ProcessRequest AsChain(const v1::BlurRequest& blur) {
  v1::ProcessRequest request;
  *request.add_outputs()->mutable_output() = blur.output();
  *request.mutable_launch() = blur.launch();
  request.set_first_frame(blur.first_frame());
  v1::Step filter = FilterOf(blur);
  if (blur.resize().max_width() != 0 || blur.resize().max_height() != 0) {
    v1::Step& step = *request.add_steps();
    step.set_alpha(blur.alpha());
    *step.mutable_resize() = blur.resize();
    step.mutable_resize()->set_filter(v1::RESIZE_FILTER_AREA);
    // An empty `found_on` says that the regions are those of the picture before the resize.
    if (filter.has_regions()) filter.mutable_regions()->mutable_found_on();
  }
  if (filter.operation_case() != v1::Step::OPERATION_NOT_SET) *request.add_steps() = filter;
  return request;
}

class BlurJob : public FileJob {
 public:
  BlurJob(const Session& session, const v1::BlurRequest& blur)
      : FileJob(session, AsChain(blur)), blur_(blur) {}

  // The form in which journals and --save-request hold the options.
  v1::BlurRequest ShortForm(const ImageFile& file, const absl::Cord& image) const {
    v1::BlurRequest request = blur_;
    request.mutable_image()->set_encoded(image);
    request.mutable_output()->set_format(file.outputs.front().format);
    return request;
  }

  std::string Options(const ImageFile& file) const override {
    return ShortForm(file, {}).SerializeAsString();
  }

 private:
  const v1::BlurRequest blur_;
};

// ghz reads each message's length first, and may misread one without it.
absl::Status SaveRequests(const FileList& list, const BlurJob& job,
                          const BlurArguments& arguments) {
  std::ostringstream payloads;
  mode_t permissions = PermissionsFrom(arguments.mask);
  for (const ImageFile& file : list.images) {
    if (IsSameFile(arguments.save_request, file.input) ||
        IsSameFile(arguments.save_request, arguments.mask)) {
      return absl::AlreadyExistsError("--save-request would replace the input " +
                                      arguments.save_request);
    }
    if (!file.refusal.ok()) continue;  // the run reports this, and a file that cannot be read
    absl::StatusOr<std::string> image = ReadFile(file.input);
    if (!image.ok()) continue;
    permissions &= PermissionsFrom(file.input);
    if (!google::protobuf::util::SerializeDelimitedToOstream(
            job.ShortForm(file, absl::Cord(*std::move(image))), &payloads)) {
      return About(file.input, absl::InvalidArgumentError("it is too large for one message"));
    }
  }
  if (payloads.view().empty()) return absl::OkStatus();
  return WriteFileAtomically(arguments.save_request, absl::Cord(std::move(payloads).str()),
                             {.most_permissions = permissions});
}

}  // namespace

absl::Status RunBlur(const Session& session, BlurArguments arguments) {
  if (!arguments.mask.empty()) {
    absl::StatusOr<std::string> mask = ReadFile(arguments.mask);
    if (!mask.ok()) return mask.status();
    arguments.request.mutable_mask()->set_encoded(absl::Cord(*std::move(mask)));
    arguments.run.other_inputs.push_back(arguments.mask);
  }
  const absl::StatusOr<FileList> list = ListFiles(arguments.run);
  if (!list.ok()) return list.status();
  RETURN_IF_ERROR(MakeOutputFolders(*list));
  const BlurJob job(session, arguments.request);
  if (!arguments.save_request.empty()) {
    RETURN_IF_ERROR(SaveRequests(*list, job, arguments));
  }
  return RunFiles(session, arguments.run, *list, job).status;
}

}  // namespace gridfill
