#include "bench/service_rows.h"

#include <future>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "bench/blur_calls.h"
#include "bench/everyday_jobs.h"
#include "bench/nvjpeg_peer.h"
#include "bench/opencv_peer.h"
#include "bench/photo.h"
#include "bench/upload_calls.h"
#include "bench/upload_jobs.h"
#include "bench/vips_peer.h"
#include "bench/wrk.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

template <typename Response = v1::BlurResponse>
std::string Remark(const LoadReport& load) {
  Response reply;
  if (!reply.ParseFromString(load.reply)) return "";
  const v1::LaunchMetrics& m = reply.metrics();
  return absl::StrFormat(
      "p50 %.1f ms, p99 %.1f ms, %.0f busy/s; one reply: waited %.0f of %.0f us, batch %d",
      load.p50_us / 1000, load.p99_us / 1000, load.busy_per_s,
      m.read_wait_us() + m.admit_wait_us() + m.queue_us(), m.total_us(), m.batch().size());
}

class ServiceRows {
 public:
  ServiceRows(const ServiceOptions& options, Results& results, cv::Mat photo)
      : options_(options),
        results_(results),
        photo_(std::move(photo)),
        jpeg_{{AsJpeg(photo_, {1920, 1080})}, 5} {}

  absl::Status Jpeg() {
    if (!results_.WantsAny({"jpeg_service_vs_cpu", "jpeg_service_vs_decoder",
                            "jpeg_service_batched_vs_single", "extra_regions_vs_whole",
                            "extra_lone_jpeg_vs_cpu"})) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport ours, Load(*server, jpeg_, options_.callers));
    if (results_.Wants("jpeg_service_vs_cpu")) {
      results_.AddRates("jpeg_service_vs_cpu", ours.ok_per_s,
                        RunOpenCv(jpeg_, options_.seconds).per_s,
                        absl::StrCat(jpeg_.files[0].size() / 1000, " KB; ", Remark(ours)));
    }
    if (results_.Wants("jpeg_service_vs_decoder") && options_.backend == "cuda") {
      ASSIGN_OR_RETURN(const double alone, NvjpegDecodesPerS(jpeg_.files[0], options_.seconds / 3));
      results_.AddRates("jpeg_service_vs_decoder", ours.ok_per_s, alone);
    }
    if (results_.Wants("extra_lone_jpeg_vs_cpu")) {
      ASSIGN_OR_RETURN(const LoadReport lone, Load(*server, jpeg_, 1));
      ASSIGN_OR_RETURN(const auto on_cpu, StartServer("cpu"));
      ASSIGN_OR_RETURN(const LoadReport peer, Load(*on_cpu, jpeg_, 1));
      results_.AddTimes("extra_lone_jpeg_vs_cpu", lone.p50_us, peer.p50_us, Remark(lone));
    }
    if (results_.Wants("extra_regions_vs_whole")) {
      ASSIGN_OR_RETURN(const LoadReport faces,
                       Load(*server, {jpeg_.files, 5, Faces({1920, 1080}, 200)}, options_.callers));
      results_.AddRates("extra_regions_vs_whole", faces.ok_per_s, ours.ok_per_s, Remark(faces));
    }
    if (results_.Wants("jpeg_service_batched_vs_single")) {
      ASSIGN_OR_RETURN(const auto unbatched, StartServer(options_.backend, {"--max_batch=1"}));
      ASSIGN_OR_RETURN(const LoadReport singly, Load(*unbatched, jpeg_, options_.callers));
      results_.AddRates("jpeg_service_batched_vs_single", ours.ok_per_s, singly.ok_per_s);
    }
    return absl::OkStatus();
  }

  absl::Status PhonePhoto() {
    if (!results_.Wants("photo_service_vs_cpu")) return absl::OkStatus();
    const cv::Size size(4000, 3000);
    const FileWork work = {{AsJpeg(photo_, size)}, 20, Faces(size, 300)};
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport ours, Load(*server, work, std::max(options_.callers / 4, 1)));
    results_.AddRates("photo_service_vs_cpu", ours.ok_per_s,
                      RunOpenCv(work, options_.seconds).per_s,
                      absl::StrCat(work.files[0].size() / 1000, " KB; ", Remark(ours)));
    return absl::OkStatus();
  }

  absl::Status Everyday() {
    for (const auto& [row, title, make] : EverydayJobs()) {
      if (!results_.Wants(row)) continue;
      const FileWork work = make(photo_);
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const LoadReport ours, Load(*server, work, CallersFor(work.files[0])));
      const PeerReport opencv = RunOpenCv(work, options_.seconds / 2);
      const PeerReport vips = RunVips(work, options_.seconds / 2);
      results_.AddRates(
          row, ours.ok_per_s, std::max(opencv.per_s, vips.per_s),
          absl::StrFormat(
              "OpenCV %.0f, libvips %.0f; %d KB to %.0f (OpenCV %.0f, libvips %.0f); %s",
              opencv.per_s, vips.per_s, work.files[ours.replied_to].size() / 1000,
              ours.mean_reply_bytes / 1000, opencv.mean_result_bytes / 1000,
              vips.mean_result_bytes / 1000, Remark(ours)));
    }
    return absl::OkStatus();
  }

  absl::Status Uploads() {
    for (const UploadJob& job : UploadJobs()) {
      if (!results_.Wants(job.row)) continue;
      ASSIGN_OR_RETURN(const UploadWork work, job.Make(options_.uploads, photo_));
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const double result_bytes, CheckUploads(*server, work));
      ASSIGN_OR_RETURN(const LoadReport ours, Load(*server, work, CallersFor(work.files[0])));
      const PeerReport vips = RunVips(work, options_.seconds);
      results_.AddRates(
          job.row, ours.ok_per_s, vips.per_s,
          absl::StrFormat("%.1f KB (libvips %.1f); %s", result_bytes / 1000,
                          vips.mean_result_bytes / 1000, Remark<v1::ProcessResponse>(ours)));
    }
    return absl::OkStatus();
  }

  absl::Status Gateway() {
    if (!results_.Wants("extra_gateway_vs_grpc")) return absl::OkStatus();
    const UploadJob& job =
        *std::ranges::find(UploadJobs(), std::string_view("upload_small_webp"), &UploadJob::row);
    ASSIGN_OR_RETURN(const UploadWork work, job.Make(options_.uploads, photo_));
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport direct, Load(*server, work, options_.callers));
    ASSIGN_OR_RETURN(const double ours, RunWrk(*server, work, options_.callers, options_.seconds));
    results_.AddRates("extra_gateway_vs_grpc", ours, direct.ok_per_s);
    return absl::OkStatus();
  }

  // A JPEG to a WebP or an AVIF of its size: alone, and as a bulk flood beside small calls.
  absl::Status WebEncoders() {
    for (const auto& [format, size, quality] :
         {std::tuple{"webp", cv::Size(1920, 1080), 80}, {"avif", {800, 600}, 60}}) {
      const UploadWork work = {
          {AsJpeg(photo_, size)}, {size.width}, absl::StrCat(".", format), quality};
      RETURN_IF_ERROR(SmallBeside(absl::StrCat("extra_small_beside_", format, "_bulk"),
                                  UploadRequests(work), /*bulk=*/true, "Process"));
      const std::string row = absl::StrCat("extra_lone_", format, "_vs_cpu");
      if (!results_.Wants(row)) continue;
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const LoadReport lone, Load(*server, work, 1));
      ASSIGN_OR_RETURN(const auto on_cpu, StartServer("cpu"));
      ASSIGN_OR_RETURN(const LoadReport peer, Load(*on_cpu, work, 1));
      results_.AddTimes(row, lone.p50_us, peer.p50_us, Remark<v1::ProcessResponse>(lone));
    }
    return absl::OkStatus();
  }

  absl::Status Preserve() {
    if (!results_.Wants("preserve_vs_plain")) return absl::OkStatus();
    FileWork work = PhoneRedaction(photo_);
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport plain, Load(*server, work, CallersFor(work.files[0])));
    work.preserve = true;
    ASSIGN_OR_RETURN(const LoadReport ours, Load(*server, work, CallersFor(work.files[0])));
    results_.AddRates("preserve_vs_plain", ours.ok_per_s, plain.ok_per_s, Remark(ours));
    return absl::OkStatus();
  }

  // With a budget for about as many requests as there are callers at the peak.
  absl::Status Overload() {
    if (!results_.Wants("extra_overload_vs_peak")) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        const auto server,
        StartServer(options_.backend, {absl::StrCat("--max_work_mib=", 19 * options_.callers),
                                       "--max_megapixels=120"}));
    ASSIGN_OR_RETURN(const LoadReport peak, Load(*server, jpeg_, options_.callers));
    ASSIGN_OR_RETURN(const LoadReport flooded, Load(*server, jpeg_, 4 * options_.callers));
    results_.AddRates("extra_overload_vs_peak", flooded.ok_per_s, peak.ok_per_s, Remark(flooded));
    return absl::OkStatus();
  }

  // The p99 of one caller's small calls, alone and beside as many JPEGs as the server takes.
  absl::Status BesideBaseline() {
    RETURN_IF_ERROR(
        SmallBeside("extra_small_beside_bulk", FileCall(jpeg_).requests, /*bulk=*/true));
    return SmallBeside("extra_small_beside_unmarked", FileCall(jpeg_).requests, /*bulk=*/false);
  }

  // The same beside files whose decoders' kernels run for tens of milliseconds.
  absl::Status BesideLongDecoders() {
    for (const std::string_view name : {"progressive", "png_screenshot"}) {
      const std::string row = absl::StrCat("extra_small_beside_", name);
      if (!results_.WantsAny({row, row + "_bulk"})) continue;
      const std::vector<std::string> work = FileCall(EverydayWork(name)).requests;
      RETURN_IF_ERROR(SmallBeside(row + "_bulk", work, /*bulk=*/true));
      RETURN_IF_ERROR(SmallBeside(row, work, /*bulk=*/false));
    }
    return absl::OkStatus();
  }

  // With --max_batch=1, the host decodes every PNG.
  absl::Status LonePngs() {
    for (const std::string_view name : {"png_screenshot", "png_alpha"}) {
      const std::string row = absl::StrCat("extra_lone_", name, "_vs_host");
      if (!results_.Wants(row)) continue;
      const FileWork work = EverydayWork(name);
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const LoadReport lone, Load(*server, work, 1));
      ASSIGN_OR_RETURN(const auto unbatched, StartServer(options_.backend, {"--max_batch=1"}));
      ASSIGN_OR_RETURN(const LoadReport peer, Load(*unbatched, work, 1));
      results_.AddTimes(row, lone.p50_us, peer.p50_us, Remark(lone));
    }
    return absl::OkStatus();
  }

  absl::Status Raw() {
    if (!results_.WantsAny(
            {"raw_service_vs_echo", "lone_latency_vs_echo", "extra_guarded_vs_plain_echo"}))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto echo, ChildServer::Start("gridfill-bench", {"--echo=plain"}));
    const auto load_echo = [&](const ChildServer& server, const BlurCall& call, int callers) {
      return RunLoad(server.address(), call.requests, callers, options_.seconds);
    };
    const BlurCall small = RawCall(photo_, {64, 64}, 0, 2);
    const BlurCall thumbnail = RawCall(photo_, {224, 224}, 0, 2);
    for (const bool lone : {false, true}) {
      const char* row = lone ? "lone_latency_vs_echo" : "raw_service_vs_echo";
      if (!results_.Wants(row)) continue;
      const BlurCall& call = lone ? small : thumbnail;
      const int callers = lone ? 1 : options_.callers;
      ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
      ASSIGN_OR_RETURN(const LoadReport ours, RunChecked(*server, call, callers, options_.seconds));
      ASSIGN_OR_RETURN(const LoadReport peer, load_echo(*echo, call, callers));
      lone ? results_.AddTimes(row, ours.p50_us, peer.p50_us, Remark(ours))
           : results_.AddRates(row, ours.ok_per_s, peer.ok_per_s, Remark(ours));
    }
    if (results_.Wants("extra_guarded_vs_plain_echo")) {
      ASSIGN_OR_RETURN(const auto guarded,
                       ChildServer::Start("gridfill-bench", {"--echo=guarded"}));
      ASSIGN_OR_RETURN(const LoadReport ours, load_echo(*guarded, thumbnail, options_.callers));
      ASSIGN_OR_RETURN(const LoadReport peer, load_echo(*echo, thumbnail, options_.callers));
      results_.AddRates("extra_guarded_vs_plain_echo", ours.ok_per_s, peer.ok_per_s);
    }
    return absl::OkStatus();
  }

  // Where the service does not pay.
  absl::Status Local() {
    if (!results_.Wants("extra_raw3_vs_local")) return absl::OkStatus();
    const cv::Size size(1920, 1080);
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    ASSIGN_OR_RETURN(const LoadReport ours,
                     RunChecked(*server, RawCall(photo_, size, 3, 0), 1, options_.seconds));
    results_.AddTimes("extra_raw3_vs_local", ours.p50_us, OpenCvBlurUs(photo_, size, 3),
                      Remark(ours));
    return absl::OkStatus();
  }

 private:
  FileWork EverydayWork(std::string_view name) const {
    return std::ranges::find(EverydayJobs(), absl::StrCat("everyday_", name), &EverydayJob::row)
        ->make(photo_);
  }

  absl::Status SmallBeside(const std::string& row, const std::vector<std::string>& requests,
                           bool bulk, const std::string& method = "Blur") {
    if (!results_.Wants(row)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ChildServer* server, DefaultServer());
    const BlurCall small = RawCall(photo_, {64, 64}, 0, 2);
    ASSIGN_OR_RETURN(const LoadReport alone, RunChecked(*server, small, 1, options_.seconds));
    // It starts first and ends last, as its warm-up is longer.
    auto flood = std::async(std::launch::async, [&] {
      return RunLoad(server->address(), requests, options_.callers, 1.2 * options_.seconds, bulk,
                     method);
    });
    ASSIGN_OR_RETURN(const LoadReport beside, RunChecked(*server, small, 1, options_.seconds));
    ASSIGN_OR_RETURN(const LoadReport others, flood.get());
    results_.AddTimes(row, beside.p99_us, alone.p99_us,
                      absl::StrFormat("the others %.0f/s; %s", others.ok_per_s, Remark(beside)));
    return absl::OkStatus();
  }

  // Large files get fewer, so that all fit the server's budget. So do WebPs and GIFs, which the
  // host is slow to decode: more would only queue, and end in bursts that spoil a short count.
  int CallersFor(const std::string& file) const {
    const bool fewer =
        file.size() > 1'500'000 || file.starts_with("RIFF") || file.starts_with("GIF");
    return fewer ? std::max(options_.callers / 4, 1) : options_.callers;
  }

  absl::StatusOr<const ChildServer*> DefaultServer() {
    if (server_ == nullptr) {
      ASSIGN_OR_RETURN(server_, StartServer(options_.backend));
    }
    return server_.get();
  }

  absl::StatusOr<LoadReport> Load(const ChildServer& server, const FileWork& work,
                                  int callers) const {
    return RunChecked(server, FileCall(work), callers, options_.seconds);
  }

  absl::StatusOr<LoadReport> Load(const ChildServer& server, const UploadWork& work,
                                  int callers) const {
    return RunLoad(server.address(), UploadRequests(work), callers, options_.seconds,
                   /*bulk=*/false, "Process");
  }

  const ServiceOptions& options_;
  Results& results_;
  const cv::Mat photo_;
  const FileWork jpeg_;
  std::unique_ptr<ChildServer> server_;
};

}  // namespace

absl::Status RunServiceRows(const ServiceOptions& options, Results& results) {
  ASSIGN_OR_RETURN(cv::Mat photo, LoadPhoto(options.photo));
  ServiceRows rows(options, results, std::move(photo));
  RETURN_IF_ERROR(rows.Jpeg());
  RETURN_IF_ERROR(rows.PhonePhoto());
  RETURN_IF_ERROR(rows.Everyday());
  RETURN_IF_ERROR(rows.Uploads());
  RETURN_IF_ERROR(rows.Gateway());
  RETURN_IF_ERROR(rows.WebEncoders());
  RETURN_IF_ERROR(rows.Preserve());
  RETURN_IF_ERROR(rows.Raw());
  RETURN_IF_ERROR(rows.Local());
  RETURN_IF_ERROR(rows.BesideBaseline());
  RETURN_IF_ERROR(rows.BesideLongDecoders());
  RETURN_IF_ERROR(rows.LonePngs());
  return rows.Overload();
}

}  // namespace gridfill
