#include "bench/photo.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "opencv2/imgcodecs.hpp"
#include "opencv2/imgproc.hpp"
#include "server/base/clock.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

cv::Mat DecodeJpeg(const std::string& file) {
  return cv::imdecode(cv::_InputArray(file.data(), static_cast<int>(file.size())),
                      cv::IMREAD_COLOR);
}

std::string EncodeJpeg(const cv::Mat& image) {
  std::vector<uchar> file;
  cv::imencode(".jpg", image, file, {cv::IMWRITE_JPEG_QUALITY, 90});
  return {file.begin(), file.end()};
}

cv::Mat DecodeAndBlur(const JpegWork& work) {
  cv::Mat image = DecodeJpeg(work.file);
  if (work.regions.empty()) {
    cv::Mat blurred;
    cv::GaussianBlur(image, blurred, {}, work.sigma);
    return blurred;
  }
  // A submatrix's blur reads the real pixels around it, as ours does.
  for (const cv::Rect& region : work.regions)
    cv::GaussianBlur(image(region), image(region), {}, work.sigma);
  return image;
}

}  // namespace

absl::StatusOr<cv::Mat> LoadPhoto(const std::string& path) {
  if (!path.empty()) {
    cv::Mat photo = cv::imread(path);
    if (photo.empty()) return Invalid("cannot read the photo ", path);
    return photo;
  }
  // Noise at every scale, weaker as it gets finer.
  const cv::Size size(2268, 1512);
  cv::RNG random(1);
  cv::Mat sum(size, CV_32FC3, cv::Scalar::all(128));
  for (int cell = 2; cell <= 512; cell *= 2) {
    cv::Mat octave(size / cell, CV_32FC3);
    random.fill(octave, cv::RNG::NORMAL, cv::Scalar::all(0),
                cv::Scalar::all(3 * std::pow(cell, 0.4)));
    cv::resize(octave, octave, size, 0, 0, cv::INTER_CUBIC);
    sum += octave;
  }
  sum.convertTo(sum, CV_8U);
  return sum;
}

std::string AsJpeg(const cv::Mat& photo, cv::Size size) {
  cv::Mat resized;
  cv::resize(photo, resized, size, 0, 0,
             size.width < photo.cols ? cv::INTER_AREA : cv::INTER_CUBIC);
  return EncodeJpeg(resized);
}

double OpenCvImagesPerS(const JpegWork& work, double seconds) {
  cv::setNumThreads(0);  // an image for each core is faster than all cores on each image
  std::atomic<double> per_s = 0;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EncodeJpeg(DecodeAndBlur(work));
      const Clock::time_point start = Clock::now();
      int count = 0;
      for (; MicrosSince(start) < seconds * 1e6; ++count) EncodeJpeg(DecodeAndBlur(work));
      per_s += count * 1e6 / MicrosSince(start);
    });
  }
  threads.clear();
  return per_s;
}

double OpenCvBlurUs(const cv::Mat& photo, cv::Size size, int window) {
  cv::setNumThreads(0);
  cv::Mat image, blurred;
  cv::resize(photo, image, size);
  std::vector<double> times_us(51);
  for (double& time_us : times_us) {
    const Clock::time_point start = Clock::now();
    cv::GaussianBlur(image, blurred, {window, window}, 0);
    time_us = MicrosSince(start);
  }
  std::ranges::sort(times_us);
  return times_us[times_us.size() / 2];
}

absl::Status CheckAgainstOpenCv(const JpegWork& work, const std::string& result) {
  const cv::Mat expected = DecodeJpeg(EncodeJpeg(DecodeAndBlur(work)));
  const cv::Mat actual = DecodeJpeg(result);
  if (actual.size() != expected.size())
    return absl::InternalError("the reply is not a JPEG of the right size");
  std::vector<cv::Rect> parts = work.regions;
  parts.emplace_back(cv::Point(), actual.size());
  for (const cv::Rect& part : parts) {
    const double levels = cv::norm(actual(part), expected(part), cv::NORM_L1) / (3.0 * part.area());
    if (levels > 1.5)
      return absl::InternalError(
          absl::StrCat("the reply is off by ", levels, " levels on average"));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
