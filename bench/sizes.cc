#include "bench/sizes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_format.h"
#include "bench/blur_calls.h"
#include "bench/photo.h"
#include "bench/upload_calls.h"
#include "bench/upload_jobs.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

struct Score {
  double log_bytes;
  std::array<double, 2> decibels;  // PSNR, and luma's SSIM
};

double Ssim(const cv::Mat& first, const cv::Mat& second) {
  const auto luma = [](const cv::Mat& image) {
    cv::Mat real;
    image.convertTo(real, CV_32F);
    cv::cvtColor(real, real, cv::COLOR_BGR2GRAY);
    return real;
  };
  const auto mean = [](const cv::Mat& image) {
    cv::Mat blurred;
    cv::GaussianBlur(image, blurred, {11, 11}, 1.5);
    return blurred;
  };
  const cv::Mat a = luma(first), b = luma(second), mean_a = mean(a), mean_b = mean(b);
  const cv::Mat product = mean_a.mul(mean_b), squares = mean_a.mul(mean_a) + mean_b.mul(mean_b);
  const cv::Mat brightness = (2 * product + 6.5) / (squares + 6.5);
  const cv::Mat structure =
      (2 * (mean(a.mul(b)) - product) + 58.5) / (mean(a.mul(a) + b.mul(b)) - squares + 58.5);
  return cv::mean(brightness.mul(structure))[0];
}

Score Measure(const cv::Mat& source, const std::string& file) {
  const cv::Mat shown = Shown(file);
  return {std::log(file.size()),
          {cv::PSNR(source, shown), -10 * std::log10(1 - Ssim(source, shown))}};
}

// Interpolates along scores of rising quality.
double LogBytesAt(const std::vector<Score>& curve, int measure, double decibels) {
  const auto above = std::find_if(curve.begin() + 1, curve.end() - 1, [&](const Score& score) {
    return score.decibels[measure] >= decibels;
  });
  const Score& low = above[-1];
  const double rise = std::max(above->decibels[measure] - low.decibels[measure], 1e-9);
  return std::lerp(low.log_bytes, above->log_bytes, (decibels - low.decibels[measure]) / rise);
}

}  // namespace

absl::Status RunSizes(const ServiceOptions& options, const std::string& folder) {
  struct Format {
    const char* extension;
    const char* peer;
    int usual_quality;
    std::vector<int> settings;  // OpenCV's, but for the quality itself
  };
  const Format formats[] = {
      {".webp", "libwebp at effort 4", 80, {cv::IMWRITE_WEBP_QUALITY}},
      {".avif", "libaom at speed 8", 60, {cv::IMWRITE_AVIF_SPEED, 8, cv::IMWRITE_AVIF_QUALITY}},
      {".avif", "libaom at speed 6", 60, {cv::IMWRITE_AVIF_SPEED, 6, cv::IMWRITE_AVIF_QUALITY}}};
  ASSIGN_OR_RETURN(const std::vector<std::string> files, ReadFolder(folder));
  ASSIGN_OR_RETURN(const auto server, StartServer(options.backend));
  for (const Format& format : formats) {
    std::array<std::vector<double>, 2> log_ratios;
    for (const std::string& file : files) {
      const cv::Mat source = Shown(file);
      UploadWork work = {{Encoded(source, ".png")}, {source.cols}, format.extension};
      std::vector<Score> ours;
      for (const int step : {-40, -25, -10, 0, 8, 16}) {
        work.quality = format.usual_quality + step;
        ASSIGN_OR_RETURN(const std::vector<std::string> results, UploadResults(*server, work));
        ours.push_back(Measure(source, results[0]));
      }
      for (const int step : {-10, 0, 8}) {
        std::vector<int> settings = format.settings;
        settings.push_back(format.usual_quality + step);
        const Score theirs = Measure(source, Encoded(source, format.extension, settings));
        for (const int measure : {0, 1})
          log_ratios[measure].push_back(LogBytesAt(ours, measure, theirs.decibels[measure]) -
                                        theirs.log_bytes);
      }
    }
    absl::PrintF("%s over %s: %.3f at equal PSNR, %.3f at equal SSIM\n", format.extension + 1,
                 format.peer, std::exp(cv::mean(log_ratios[0])[0]),
                 std::exp(cv::mean(log_ratios[1])[0]));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
