// `gridfill blur`. It calls Blur, so that it also works with a server of release 0.1.0.
#include <sstream>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/run/run.h"
#include "google/protobuf/util/delimited_message_util.h"

namespace gridfill {
namespace {

v1::ProcessResponse AsProcessResponse(v1::BlurResponse blur) {
  v1::ProcessResponse response;
  v1::Result& result = *response.add_results();
  result.set_allocated_image(blur.release_image());
  result.set_format(blur.format());
  result.set_width(blur.width());
  result.set_height(blur.height());
  result.set_frames(blur.frames());
  result.set_kept_blocks(blur.kept_blocks());
  response.set_orientation_applied(blur.orientation_applied());
  response.set_allocated_metrics(blur.release_metrics());
  return response;
}

class BlurJob : public FileJob {
 public:
  BlurJob(const Session& session, v1::BlurRequest request)
      : session_(session), request_(std::move(request)) {}

  v1::BlurRequest RequestFor(const ImageFile& file, const absl::Cord& image) const {
    v1::BlurRequest request = request_;
    request.mutable_image()->set_encoded(image);
    request.mutable_output()->set_format(file.outputs.front().format);
    return request;
  }

  absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                           const CallOptions& call) const override {
    auto response = session_.client.Blur(RequestFor(file, image), call);
    if (!response.ok()) return response.status();
    return AsProcessResponse(*std::move(response));
  }

  absl::Status TryOptions(const v1::Image& image) const override {
    v1::BlurRequest request = request_;
    *request.mutable_image() = image;
    request.clear_launch();  // a variant suits some pictures and not others
    return session_.client.Blur(request, session_.call).status();
  }

  std::string Options(const ImageFile& file) const override {
    return RequestFor(file, {}).SerializeAsString();
  }

  Json Boxes(const ImageFile&, int) const override {
    Json boxes = Json::array();
    AppendBoxes(request_.regions(), boxes);
    return boxes;
  }

 private:
  const Session& session_;
  const v1::BlurRequest request_;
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
            job.RequestFor(file, absl::Cord(*std::move(image))), &payloads)) {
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
  if (absl::Status status = MakeOutputFolders(*list); !status.ok()) return status;
  const BlurJob job(session, std::move(arguments.request));
  if (!arguments.save_request.empty()) {
    if (absl::Status status = SaveRequests(*list, job, arguments); !status.ok()) return status;
  }
  return RunFiles(session, arguments.run, *list, job);
}

}  // namespace gridfill
