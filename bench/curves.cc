#include "bench/curves.h"

#include <cstdio>
#include <utility>

#include "absl/strings/str_format.h"
#include "bench/blur_calls.h"
#include "bench/chart.h"
#include "bench/output_files.h"
#include "bench/photo.h"
#include "gridfill/client.h"

namespace gridfill {
namespace {

constexpr int kMostCallers = 512;

struct Curve {
  const char* file;
  const char* title;
  BlurCall call;
  Chart chart;
};

absl::Status AddSeries(const ChildServer& server, const char* name, double seconds, Curve& curve) {
  const int colour = static_cast<int>(curve.chart.series.size()) / 2;
  Chart::Series p50 = {.name = absl::StrCat(name, ", p50"), .colour = colour};
  Chart::Series p99 = {.name = absl::StrCat(name, ", p99"), .colour = colour, .dashed = true};
  absl::PrintF("\n%s: %s\n%9s %9s %9s %9s\n", curve.title, name, "callers", "OK/s", "p50, ms",
               "p99, ms");
  for (int callers = 1; callers <= kMostCallers; callers *= 2) {
    ASSIGN_OR_RETURN(const LoadReport load, RunChecked(server, curve.call, callers, seconds));
    absl::PrintF("%9d %9.0f %9.2f %9.2f\n", callers, load.ok_per_s, load.p50_us / 1000,
                 load.p99_us / 1000);
    std::fflush(stdout);
    p50.points.push_back({load.ok_per_s, load.p50_us / 1000, absl::StrCat(callers)});
    p99.points.push_back({load.ok_per_s, load.p99_us / 1000});
  }
  curve.chart.series.insert(curve.chart.series.end(), {std::move(p50), std::move(p99)});
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCurves(const ServiceOptions& options, const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const cv::Mat photo, LoadPhoto(options.photo));
  Curve curves[] = {
      {"latency-jpeg.svg", "1080p JPEG in and out, sigma 5",
       FileCall({{AsJpeg(photo, {1920, 1080})}, 5})},
      {"latency-raw.svg", "Raw 224x224 RGB, sigma 2", RawCall(photo, {224, 224}, 0, 2)}};
  for (const auto& [name, flags] :
       {std::pair("batched", std::vector<std::string>{}), {"--max_batch=1", {"--max_batch=1"}}}) {
    ASSIGN_OR_RETURN(const auto server, StartServer(options.backend, flags));
    ASSIGN_OR_RETURN(const auto info, Client({.server = server->address()}).GetServerInfo());
    for (Curve& curve : curves) {
      curve.chart.title = curve.title;
      curve.chart.subtitle =
          absl::StrCat(info.device().name(), ", on loopback. The numbers count callers.");
      curve.chart.x_name = "OK replies a second";
      curve.chart.y_name = "Latency, ms";
      RETURN_IF_ERROR(AddSeries(*server, name, options.seconds, curve));
    }
  }
  for (const Curve& curve : curves)
    RETURN_IF_ERROR(WriteReport(folder / curve.file, AsSvg(curve.chart)));
  return absl::OkStatus();
}

}  // namespace gridfill
