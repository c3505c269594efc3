#include "bench/everyday_jobs.h"

#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/photo.h"
#include "server/codec/keep.h"
#include "server/formats/jpeg/segments.h"

namespace gridfill {
namespace {

constexpr int kWidth = 1920;
constexpr int kHeight = 1080;

cv::Mat FullHd(const cv::Mat& photo) { return Resized(photo, {kWidth, kHeight}); }

// 12 megapixels and 3.3 MB, stored on its side. Grain gives it the detail that enlarging cannot.
std::string PhonePhoto(const cv::Mat& photo) {
  constexpr size_t kSizeBytes = 3'300'000;
  const cv::Mat smooth = Resized(photo, {4032, 3024});
  cv::Mat grain(smooth.size(), CV_32F);
  cv::RNG(1).fill(grain, cv::RNG::NORMAL, 0, 1);
  cv::cvtColor(grain, grain, cv::COLOR_GRAY2BGR);
  std::string file;
  double low = 0;
  double high = 8;
  for (int step = 0; step < 7; ++step) {
    cv::Mat grainy;
    cv::addWeighted(smooth, 1, grain, (low + high) / 2, 0, grainy, CV_8U);
    file = Encoded(grainy, ".jpg", {cv::IMWRITE_JPEG_QUALITY, 92});
    (file.size() < kSizeBytes ? low : high) = (low + high) / 2;
  }
  return std::string(
      codec::WithMetadata(absl::Cord(file), {.metadata = Keep({}, {}, /*orientation=*/6)}));
}

// White around a subject, with a soft edge.
cv::Mat Background() {
  cv::Mat mask(kHeight, kWidth, CV_8U, 255);
  cv::ellipse(mask, {kWidth / 2, kHeight / 2}, {kWidth / 4, 2 * kHeight / 5}, 0, 0, 360, 0,
              cv::FILLED);
  cv::GaussianBlur(mask, mask, {}, 4);
  return mask;
}

FileWork Baseline(const cv::Mat& photo) { return {{AsJpeg(photo, {kWidth, kHeight})}, 5}; }

FileWork WebMix(const cv::Mat& photo) {
  const cv::Mat whole = FullHd(photo);
  cv::RNG random(1);
  FileWork work = {.sigma = 3};
  for (int i = 0; i < 48; ++i) {
    const cv::Size size = {random.uniform(250, 1001), random.uniform(250, 1001)};
    const cv::Point corner = {random.uniform(0, kWidth - size.width),
                              random.uniform(0, kHeight - size.height)};
    work.files.push_back(Encoded(whole({corner, size}), ".jpg",
                                 {cv::IMWRITE_JPEG_QUALITY, random.uniform(70, 96),
                                  cv::IMWRITE_JPEG_OPTIMIZE, 1, cv::IMWRITE_JPEG_SAMPLING_FACTOR,
                                  i % 3 == 0 ? cv::IMWRITE_JPEG_SAMPLING_FACTOR_444
                                             : cv::IMWRITE_JPEG_SAMPLING_FACTOR_420}));
  }
  return work;
}

FileWork Progressive(const cv::Mat& photo) {
  return {{Encoded(FullHd(photo), ".jpg",
                   {cv::IMWRITE_JPEG_QUALITY, 90, cv::IMWRITE_JPEG_PROGRESSIVE, 1})},
          5};
}

FileWork PhonePreview(const cv::Mat& photo) {
  return {.files = {PhonePhoto(photo)}, .sigma = 2, .max_width = 320};
}

FileWork PreviewWebp(const cv::Mat& photo) {
  return {.files = Baseline(photo).files, .sigma = 2, .max_width = 640, .extension = ".webp"};
}

FileWork Masked(const cv::Mat& photo) {
  return {.files = Baseline(photo).files, .sigma = 15, .mask = Encoded(Background(), ".png")};
}

FileWork Screenshot(const cv::Mat& photo) {
  return {.files = {ScreenshotPng(photo)},
          .sigma = 10,
          .regions = Faces({kWidth, kHeight}, 200),
          .extension = ".png"};
}

FileWork CutOut(const cv::Mat& photo) {
  cv::Mat image;
  cv::merge(std::vector<cv::Mat>{FullHd(photo), ~Background()}, image);
  return {.files = {Encoded(image, ".png", {cv::IMWRITE_PNG_COMPRESSION, 6})},
          .sigma = 5,
          .extension = ".png"};
}

FileWork Webp(const cv::Mat& photo) {
  return {.files = {Encoded(FullHd(photo), ".webp", {cv::IMWRITE_WEBP_QUALITY, 90})},
          .sigma = 5,
          .extension = ".webp"};
}

}  // namespace

std::span<const EverydayJob> EverydayJobs() {
  static constexpr EverydayJob kJobs[] = {
      {"everyday_baseline", "Blur a 1080p JPEG", Baseline},
      {"everyday_web_mix", "Blur unequal web JPEGs", WebMix},
      {"everyday_progressive", "Blur a progressive JPEG", Progressive},
      {"everyday_phone_redact", "Redact a phone photo", PhoneRedaction},
      {"everyday_phone_preview", "Preview a phone photo", PhonePreview},
      {"everyday_preview_webp", "Preview a JPEG as WebP", PreviewWebp},
      {"everyday_masked", "Blur a background", Masked},
      {"everyday_png_screenshot", "Redact a PNG screenshot", Screenshot},
      {"everyday_png_alpha", "Blur a PNG with alpha", CutOut},
      {"everyday_webp", "Blur a WebP", Webp}};
  return kJobs;
}

Chart EverydayChart(const Results& results) {
  Chart::Series bars = {.name = "gridfill, over gRPC"};
  double log_sum = 0;
  for (const EverydayJob& job : EverydayJobs()) {
    const std::optional<double> ratio = results.Ratio(job.row);
    if (!ratio) continue;
    bars.points.push_back({.y = *ratio, .label = job.title});
    log_sum += std::log(*ratio);
  }
  const double mean = std::exp(log_sum / static_cast<double>(bars.points.size()));
  return {.kind = Chart::Kind::kBars,
          .title = "Everyday jobs",
          .subtitle = bars.points.empty() ? "None was measured"
                                          : absl::StrFormat("Geometric mean: %.1f times", mean),
          .y_name = "Times the faster of libvips and OpenCV on all the host's cores",
          .series = {bars}};
}

std::string ScreenshotPng(const cv::Mat& photo) {
  cv::Mat screen(kHeight, kWidth, CV_8UC3, cv::Scalar::all(250));
  cv::RNG random(1);
  for (int y = 24; y < kHeight; y += 22) {
    std::string line;
    while (line.size() < 170)
      absl::StrAppend(&line, "item ", random.uniform(0, 100'000), " paid, ");
    cv::putText(screen, line, {16, y}, cv::FONT_HERSHEY_SIMPLEX, 0.5, cv::Scalar::all(30), 1,
                cv::LINE_AA);
  }
  Resized(photo, {480, 320}).copyTo(screen({1400, 60, 480, 320}));
  return Encoded(screen, ".png", {cv::IMWRITE_PNG_COMPRESSION, 6});
}

FileWork PhoneRedaction(const cv::Mat& photo) {
  return {{PhonePhoto(photo)}, 20, Faces({3024, 4032}, 300)};
}

std::vector<cv::Rect> Faces(cv::Size image, int side) {
  std::vector<cv::Rect> faces;
  faces.reserve(8);
  for (int i = 0; i < 8; ++i) {
    faces.emplace_back(image.width * (i % 4) / 4 + 77, image.height * (i / 4) / 2 + 101, side,
                       side);
  }
  return faces;
}

}  // namespace gridfill
