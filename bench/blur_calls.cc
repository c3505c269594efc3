#include "bench/blur_calls.h"

#include <utility>

#include "bench/opencv_peer.h"
#include "opencv2/imgproc.hpp"
#include "server/base/status.h"

namespace gridfill {
namespace {

std::string_view Bytes(const cv::Mat& image) { return {image.ptr<char>(), 3 * image.total()}; }

}  // namespace

BlurCall FileCall(const FileWork& work) {
  v1::BlurRequest request;
  if (work.max_width > 0) request.mutable_resize()->set_max_width(work.max_width);
  if (!work.mask.empty()) request.mutable_mask()->set_encoded(work.mask);
  if (work.extension == ".webp") {
    request.mutable_output()->set_format(v1::IMAGE_FORMAT_WEBP);
    request.mutable_output()->set_quality(90);
  }
  if (work.preserve) request.mutable_output()->set_preserve(true);
  request.mutable_gaussian()->set_sigma(work.sigma);
  for (const cv::Rect& region : work.regions) {
    v1::Rect& rect = *request.mutable_regions()->add_rects();
    rect.set_x(region.x);
    rect.set_y(region.y);
    rect.set_width(region.width);
    rect.set_height(region.height);
  }
  BlurCall call = {.check = [work](size_t file, const v1::BlurResponse& reply) {
    return CheckAgainstOpenCv(work, work.files[file], std::string(reply.image().encoded()));
  }};
  for (const std::string& file : work.files) {
    request.mutable_image()->set_encoded(file);
    call.requests.push_back(request.SerializeAsString());
  }
  return call;
}

BlurCall RawCall(const cv::Mat& photo, cv::Size size, int window, double sigma) {
  cv::Mat image, expected;
  cv::resize(photo, image, size, 0, 0, cv::INTER_AREA);
  cv::GaussianBlur(image, expected, {window, window}, sigma);
  v1::BlurRequest request;
  request.mutable_gaussian()->set_size(window);
  request.mutable_gaussian()->set_sigma(sigma);
  v1::RawImage& raw = *request.mutable_image()->mutable_raw();
  raw.set_width(size.width);
  raw.set_height(size.height);
  raw.set_pixel_format(v1::PIXEL_FORMAT_RGB);
  raw.set_data(Bytes(image));
  return {{request.SerializeAsString()}, [expected](size_t, const v1::BlurResponse& reply) {
            if (reply.image().raw().data() == Bytes(expected)) return absl::OkStatus();
            return absl::InternalError("a raw reply differs from OpenCV's");
          }};
}

absl::StatusOr<std::unique_ptr<ChildServer>> StartServer(const std::string& backend,
                                                         std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--backend=" + backend, "--log_level=error"});
  return ChildServer::Start("gridfill-server", std::move(flags));
}

absl::StatusOr<LoadReport> RunChecked(const ChildServer& server, const BlurCall& call, int callers,
                                      double seconds) {
  ASSIGN_OR_RETURN(LoadReport load, RunLoad(server.address(), call.requests, callers, seconds));
  v1::BlurResponse reply;
  if (!reply.ParseFromString(load.reply)) return absl::InternalError("a reply is malformed");
  RETURN_IF_ERROR(call.check(load.replied_to, reply));
  return load;
}

}  // namespace gridfill
