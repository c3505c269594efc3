#include "bench/service_rows.h"

#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "bench/child_server.h"
#include "bench/decoder_peer.h"
#include "bench/load.h"
#include "bench/photo.h"
#include "gridfill/v1/gridfill.pb.h"
#include "opencv2/imgproc.hpp"
#include "server/base/status.h"

namespace gridfill {
namespace {

// Eight squares that do not touch.
std::vector<cv::Rect> Faces(cv::Size image, int side) {
  std::vector<cv::Rect> faces;
  faces.reserve(8);
  for (int i = 0; i < 8; ++i) {
    faces.emplace_back(image.width * (i % 4) / 4 + 77, image.height * (i / 4) / 2 + 101, side,
                       side);
  }
  return faces;
}

std::string Remark(const LoadReport& load) {
  v1::BlurResponse reply;
  if (!reply.ParseFromString(load.reply)) return "";
  const v1::LaunchMetrics& m = reply.metrics();
  return absl::StrFormat(
      "p50 %.1f ms, p99 %.1f ms, %.0f busy/s; one reply: queue %.0f, decode %.0f, encode %.0f, "
      "total %.0f us, batch %d",
      load.p50_us / 1000, load.p99_us / 1000, load.busy_per_s, m.queue_us(), m.decode_us(),
      m.encode_us(), m.total_us(), m.batch().size());
}

class ServiceRows {
 public:
  ServiceRows(const ServiceOptions& options, Results& results, cv::Mat photo)
      : options_(options),
        results_(results),
        photo_(std::move(photo)),
        jpeg_{AsJpeg(photo_, {1920, 1080}), 5} {}

  absl::Status Jpeg() {
    if (!results_.WantsAny({"jpeg_service_vs_cpu", "jpeg_service_vs_decoder",
                            "jpeg_service_batched_vs_single", "jpeg_regions_vs_whole"})) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport ours, LoadJpeg(*server, jpeg_, options_.callers));
    if (results_.Wants("jpeg_service_vs_cpu")) {
      results_.AddRates("jpeg_service_vs_cpu", ours.ok_per_s,
                        OpenCvImagesPerS(jpeg_, options_.seconds),
                        absl::StrCat(jpeg_.file.size() / 1000, " KB; ", Remark(ours)));
    }
    if (results_.Wants("jpeg_service_vs_decoder")) {
      ASSIGN_OR_RETURN(
          const double alone,
          HardwareDecodesPerS(jpeg_.file, {1920, 1080, PixelFormat::kRgb}, options_.seconds / 3));
      results_.AddRates("jpeg_service_vs_decoder", ours.ok_per_s, alone);
    }
    if (results_.Wants("jpeg_regions_vs_whole")) {
      ASSIGN_OR_RETURN(
          const LoadReport faces,
          LoadJpeg(*server, {jpeg_.file, 5, Faces({1920, 1080}, 200)}, options_.callers));
      results_.AddRates("jpeg_regions_vs_whole", faces.ok_per_s, ours.ok_per_s, Remark(faces));
    }
    if (results_.Wants("jpeg_service_batched_vs_single")) {
      ASSIGN_OR_RETURN(const auto unbatched, StartServer({"--max_batch=1"}));
      ASSIGN_OR_RETURN(const LoadReport singly, LoadJpeg(*unbatched, jpeg_, options_.callers));
      results_.AddRates("jpeg_service_batched_vs_single", ours.ok_per_s, singly.ok_per_s);
    }
    return absl::OkStatus();
  }

  absl::Status PhonePhoto() {
    if (!results_.Wants("photo_service_vs_cpu")) return absl::OkStatus();
    const cv::Size size(4000, 3000);
    const JpegWork work = {AsJpeg(photo_, size), 20, Faces(size, 300)};
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport ours,
                     LoadJpeg(*server, work, std::max(options_.callers / 4, 1)));
    results_.AddRates("photo_service_vs_cpu", ours.ok_per_s,
                      OpenCvImagesPerS(work, options_.seconds),
                      absl::StrCat(work.file.size() / 1000, " KB; ", Remark(ours)));
    return absl::OkStatus();
  }

  // With a budget for about as many requests as there are callers at the peak.
  absl::Status Overload() {
    if (!results_.Wants("overload_vs_peak")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto server,
                     StartServer({absl::StrCat("--max_work_mib=", 19 * options_.callers),
                                  "--max_megapixels=120"}));
    ASSIGN_OR_RETURN(const LoadReport peak, LoadJpeg(*server, jpeg_, options_.callers));
    ASSIGN_OR_RETURN(const LoadReport flooded, LoadJpeg(*server, jpeg_, 4 * options_.callers));
    results_.AddRates("overload_vs_peak", flooded.ok_per_s, peak.ok_per_s, Remark(flooded));
    return absl::OkStatus();
  }

  absl::Status Raw() {
    if (!results_.WantsAny(
            {"raw_service_vs_echo", "lone_latency_vs_echo", "guarded_vs_plain_echo"}))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto echo, ChildServer::Start("gridfill-bench", {"--echo=plain"}));
    const auto load = [&](const ChildServer& server, int side, int callers) {
      return RunLoad(server.address(), RawRequest(side), callers, options_.seconds);
    };
    for (const bool lone : {false, true}) {
      const char* row = lone ? "lone_latency_vs_echo" : "raw_service_vs_echo";
      if (!results_.Wants(row)) continue;
      const int side = lone ? 64 : 224;
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const LoadReport ours, load(*server, side, lone ? 1 : options_.callers));
      RETURN_IF_ERROR(CheckRaw(side, ours.reply));
      ASSIGN_OR_RETURN(const LoadReport peer, load(*echo, side, lone ? 1 : options_.callers));
      lone ? results_.AddTimes(row, ours.p50_us, peer.p50_us, Remark(ours))
           : results_.AddRates(row, ours.ok_per_s, peer.ok_per_s, Remark(ours));
    }
    if (results_.Wants("guarded_vs_plain_echo")) {
      ASSIGN_OR_RETURN(const auto guarded,
                       ChildServer::Start("gridfill-bench", {"--echo=guarded"}));
      ASSIGN_OR_RETURN(const LoadReport ours, load(*guarded, 64, options_.callers));
      ASSIGN_OR_RETURN(const LoadReport peer, load(*echo, 64, options_.callers));
      results_.AddRates("guarded_vs_plain_echo", ours.ok_per_s, peer.ok_per_s);
    }
    return absl::OkStatus();
  }

 private:
  static constexpr double kRawSigma = 2;

  absl::StatusOr<std::unique_ptr<ChildServer>> StartServer(std::vector<std::string> flags) const {
    flags.insert(flags.end(), {"--backend=" + options_.backend, "--log_level=error"});
    return ChildServer::Start("gridfill-server", std::move(flags));
  }

  absl::StatusOr<const ChildServer*> DefaultServer() {
    if (server_ == nullptr) {
      ASSIGN_OR_RETURN(server_, StartServer({}));
    }
    return server_.get();
  }

  absl::StatusOr<LoadReport> LoadJpeg(const ChildServer& server, const JpegWork& work,
                                      int callers) const {
    v1::BlurRequest request;
    request.mutable_image()->set_encoded(work.file);
    request.mutable_gaussian()->set_sigma(work.sigma);
    for (const cv::Rect& region : work.regions) {
      v1::Rect& rect = *request.mutable_regions()->add_rects();
      rect.set_x(region.x);
      rect.set_y(region.y);
      rect.set_width(region.width);
      rect.set_height(region.height);
    }
    ASSIGN_OR_RETURN(LoadReport load, RunLoad(server.address(), request.SerializeAsString(),
                                              callers, options_.seconds));
    v1::BlurResponse reply;
    if (!reply.ParseFromString(load.reply)) return absl::InternalError("a reply is malformed");
    RETURN_IF_ERROR(CheckAgainstOpenCv(work, std::string(reply.image().encoded())));
    return load;
  }

  cv::Mat Thumbnail(int side) const {
    cv::Mat small;
    cv::resize(photo_, small, {side, side}, 0, 0, cv::INTER_AREA);
    return small;
  }

  static std::string_view Bytes(const cv::Mat& image) {
    return {image.ptr<char>(), 3 * image.total()};
  }

  std::string RawRequest(int side) const {
    v1::BlurRequest request;
    request.mutable_gaussian()->set_sigma(kRawSigma);
    v1::RawImage& raw = *request.mutable_image()->mutable_raw();
    raw.set_width(side);
    raw.set_height(side);
    raw.set_pixel_format(v1::PIXEL_FORMAT_RGB);
    raw.set_data(Bytes(Thumbnail(side)));
    return request.SerializeAsString();
  }

  absl::Status CheckRaw(int side, const std::string& serialized) const {
    cv::Mat expected;
    cv::GaussianBlur(Thumbnail(side), expected, {}, kRawSigma);
    v1::BlurResponse reply;
    if (reply.ParseFromString(serialized) && reply.image().raw().data() == Bytes(expected))
      return absl::OkStatus();
    return absl::InternalError("a raw reply differs from OpenCV's");
  }

  const ServiceOptions& options_;
  Results& results_;
  const cv::Mat photo_;
  const JpegWork jpeg_;
  std::unique_ptr<ChildServer> server_;
};

}  // namespace

absl::Status RunServiceRows(const ServiceOptions& options, Results& results) {
  ASSIGN_OR_RETURN(cv::Mat photo, LoadPhoto(options.photo));
  ServiceRows rows(options, results, std::move(photo));
  RETURN_IF_ERROR(rows.Jpeg());
  RETURN_IF_ERROR(rows.PhonePhoto());
  RETURN_IF_ERROR(rows.Raw());
  return rows.Overload();
}

}  // namespace gridfill
