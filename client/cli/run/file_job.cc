#include "client/cli/run/file_job.h"

#include <algorithm>

namespace gridfill {

absl::StatusOr<v1::ProcessResponse> FileJob::Call(const ImageFile& file, const absl::Cord& image,
                                                  const CallOptions& call) const {
  v1::ProcessRequest request = RequestFor(file);
  request.mutable_image()->set_encoded(image);
  return session_.client.Process(request, call);
}

absl::Status FileJob::TryOptions(const v1::Image& image) const {
  return TryRequest(request_, image);
}

absl::Status FileJob::TryRequest(v1::ProcessRequest request, const v1::Image& image) const {
  *request.mutable_image() = image;
  request.clear_launch();  // a variant suits some pictures and not others
  return session_.client.Process(request, session_.call).status();
}

std::string FileJob::Options(const ImageFile& file) const {
  return RequestFor(file).SerializeAsString();
}

Json FileJob::Boxes(const ImageFile&, int output) const {
  Json boxes = Json::array();
  for (const auto* steps : {&request_.steps(), &request_.outputs(output).steps()}) {
    for (const v1::Step& step : *steps) AppendBoxes(step.regions(), boxes);
  }
  return boxes;
}

bool FileJob::HidesParts() const {
  const auto has_parts = [](const auto& chain) {
    return std::ranges::any_of(
        chain.steps(), [](const v1::Step& step) { return step.has_regions() || step.has_mask(); });
  };
  return has_parts(request_) || std::ranges::any_of(request_.outputs(), has_parts);
}

v1::ProcessRequest FileJob::RequestFor(const ImageFile& file) const {
  v1::ProcessRequest request = request_;
  for (int i = 0; i < request.outputs_size(); ++i) {
    request.mutable_outputs(i)->mutable_output()->set_format(file.outputs[i].format);
  }
  return request;
}

}  // namespace gridfill
