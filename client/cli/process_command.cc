// `gridfill process`.
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/run/run.h"

namespace gridfill {
namespace {

class ProcessJob : public FileJob {
 public:
  ProcessJob(const Session& session, v1::ProcessRequest request)
      : session_(session), request_(std::move(request)) {}

  absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                           const CallOptions& call) const override {
    v1::ProcessRequest request = RequestFor(file);
    request.mutable_image()->set_encoded(image);
    return session_.client.Process(request, call);
  }

  absl::Status TryOptions(const v1::Image& image) const override {
    v1::ProcessRequest request = request_;
    *request.mutable_image() = image;
    request.clear_launch();  // a variant suits some pictures and not others
    return session_.client.Process(request, session_.call).status();
  }

  std::string Options(const ImageFile& file) const override {
    return RequestFor(file).SerializeAsString();
  }

  Json Boxes(const ImageFile&, int output) const override {
    Json boxes = Json::array();
    for (const auto* steps : {&request_.steps(), &request_.outputs(output).steps()}) {
      for (const v1::Step& step : *steps) AppendBoxes(step.regions(), boxes);
    }
    return boxes;
  }

 private:
  v1::ProcessRequest RequestFor(const ImageFile& file) const {
    v1::ProcessRequest request = request_;
    for (int i = 0; i < request.outputs_size(); ++i) {
      request.mutable_outputs(i)->mutable_output()->set_format(file.outputs[i].format);
    }
    return request;
  }

  const Session& session_;
  const v1::ProcessRequest request_;
};

}  // namespace

absl::Status RunProcess(const Session& session, ProcessArguments arguments) {
  const absl::StatusOr<FileList> list = ListFiles(arguments.run);
  if (!list.ok()) return list.status();
  if (absl::Status status = MakeOutputFolders(*list); !status.ok()) return status;
  return RunFiles(session, arguments.run, *list, ProcessJob(session, std::move(arguments.request)));
}

}  // namespace gridfill
