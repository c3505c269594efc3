#include "bench/upload_calls.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/photo.h"
#include "gridfill/v1/gridfill.grpc.pb.h"
#include "grpcpp/grpcpp.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

v1::ProcessRequest RequestFor(const UploadWork& work, const std::string& file) {
  v1::ProcessRequest request;
  request.mutable_image()->set_encoded(file);
  for (const int width : work.widths) {
    v1::Branch& branch = *request.add_outputs();
    v1::Resize& resize = *branch.add_steps()->mutable_resize();
    resize.set_max_width(width);
    if (work.square) resize.set_max_height(width);
    if (work.square) resize.set_fit(v1::FIT_COVER);
    branch.mutable_output()->set_quality(work.quality);
    branch.mutable_output()->set_format(work.extension == ".jpg"    ? v1::IMAGE_FORMAT_JPEG
                                        : work.extension == ".webp" ? v1::IMAGE_FORMAT_WEBP
                                                                    : v1::IMAGE_FORMAT_AVIF);
  }
  return request;
}

}  // namespace

std::vector<std::string> UploadRequests(const UploadWork& work) {
  std::vector<std::string> requests;
  requests.reserve(work.files.size());
  for (const std::string& file : work.files)
    requests.push_back(RequestFor(work, file).SerializeAsString());
  return requests;
}

absl::StatusOr<std::vector<std::string>> UploadResults(const ChildServer& server,
                                                       const UploadWork& work) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = v1::ComputeService::NewStub(
      grpc::CreateCustomChannel(server.address(), grpc::InsecureChannelCredentials(), arguments));
  std::vector<std::string> results;
  for (const std::string& file : work.files) {
    grpc::ClientContext context;
    v1::ProcessResponse reply;
    if (const grpc::Status status = stub->Process(&context, RequestFor(work, file), &reply);
        !status.ok())
      return absl::InternalError("a call failed: " + status.error_message());
    for (const v1::Result& result : reply.results()) results.emplace_back(result.image().encoded());
  }
  return results;
}

absl::StatusOr<double> CheckUploads(const ChildServer& server, const UploadWork& work) {
  // Both are shrunk further first, as resizing filters and lossy encoders differ in fine detail.
  constexpr double kMostMeanLevels = 4;
  const cv::Size coarse = {48, 48};
  ASSIGN_OR_RETURN(const std::vector<std::string> results, UploadResults(server, work));
  double total_bytes = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    cv::Mat source = Shown(work.files[i / work.widths.size()]);
    if (const int side = std::min(source.cols, source.rows); work.square)
      source = source({(source.cols - side) / 2, (source.rows - side) / 2, side, side});
    const cv::Mat result = Shown(results[i]);
    if (result.cols != std::min(work.widths[i % work.widths.size()], source.cols))
      return absl::InternalError("a reply has the wrong width");
    const double levels = cv::norm(Resized(result, coarse), Resized(source, coarse), cv::NORM_L1) /
                          (3 * coarse.area());
    if (levels > kMostMeanLevels)
      return absl::InternalError(absl::StrCat("a reply is off by ", levels, " levels on average"));
    total_bytes += static_cast<double>(results[i].size());
  }
  return total_bytes / static_cast<double>(work.files.size());
}

cv::Mat Shown(const std::string& file) {
  const std::vector<uchar> bytes(file.begin(), file.end());
  cv::Mat image = cv::imdecode(bytes, cv::IMREAD_UNCHANGED);
  if (image.type() != CV_8UC4) return cv::imdecode(bytes, cv::IMREAD_COLOR);
  cv::cvtColor(image, image, cv::COLOR_RGBA2mRGBA);
  cv::cvtColor(image, image, cv::COLOR_BGRA2BGR);
  return image;
}

}  // namespace gridfill
