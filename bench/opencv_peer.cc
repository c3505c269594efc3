#include "bench/opencv_peer.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "bench/photo.h"
#include "kernels/turn/orientation.h"
#include "server/base/clock.h"
#include "server/codec/codec.h"

namespace gridfill {
namespace {

// Only the flag that keeps alpha ignores the orientation.
cv::Mat DecodeUpright(const std::string& file, int flags = cv::IMREAD_COLOR) {
  const cv::_InputArray bytes(reinterpret_cast<const uint8_t*>(file.data()),
                              static_cast<int>(file.size()));
  cv::Mat image = cv::imdecode(bytes, file.starts_with("\x89PNG") ? cv::IMREAD_UNCHANGED : flags);
  CHECK(!image.empty()) << "OpenCV cannot read a file";
  return image;
}

// libjpeg shrinks by up to 8 while it decodes.
cv::Mat DecodeShrunk(const std::string& file, int width) {
  const FileInfo info = Probe(file, INT64_MAX).value();
  const Extent size = Orientation{info.orientation}.Upright(info.layout.size());
  const int ratio = size.width / width;
  cv::Mat image = DecodeUpright(file, ratio >= 8   ? cv::IMREAD_REDUCED_COLOR_8
                                      : ratio >= 4 ? cv::IMREAD_REDUCED_COLOR_4
                                      : ratio >= 2 ? cv::IMREAD_REDUCED_COLOR_2
                                                   : cv::IMREAD_COLOR);
  cv::resize(image, image, {width, RoundedQuotient(size.height * width, size.width)}, 0, 0,
             cv::INTER_AREA);
  return image;
}

void Blend(const cv::Mat& original, const cv::Mat& mask, cv::Mat& blurred) {
  cv::Mat weights, kept;
  cv::cvtColor(mask, weights, cv::COLOR_GRAY2BGR);
  cv::multiply(original, ~weights, kept, 1.0 / 255);
  cv::multiply(blurred, weights, blurred, 1.0 / 255);
  blurred += kept;
}

// It weighs colours neither by alpha nor by the mask, which is less work than the service does.
std::string Process(const FileWork& work, const std::string& file) {
  cv::Mat image = work.max_width > 0 ? DecodeShrunk(file, work.max_width) : DecodeUpright(file);
  // A submatrix's blur reads the real pixels around it, as ours does.
  for (const cv::Rect& region : work.regions) {
    cv::GaussianBlur(image(region), image(region), {}, work.sigma);
  }
  if (work.regions.empty()) {
    cv::Mat blurred;
    cv::GaussianBlur(image, blurred, {}, work.sigma);
    if (!work.mask.empty()) Blend(image, DecodeUpright(work.mask), blurred);
    image = blurred;
  }
  if (work.extension == ".png") return Encoded(image, ".png", {cv::IMWRITE_PNG_COMPRESSION, 1});
  return Encoded(
      image, work.extension,
      {work.extension == ".jpg" ? int{cv::IMWRITE_JPEG_QUALITY} : cv::IMWRITE_WEBP_QUALITY, 90});
}

cv::Mat AsShown(const std::string& file) {
  cv::Mat image = DecodeUpright(file);
  if (image.channels() == 4) cv::cvtColor(image, image, cv::COLOR_RGBA2mRGBA);
  return image;
}

}  // namespace

PeerReport RunOpenCv(const FileWork& work, double seconds) {
  cv::setNumThreads(0);  // an image for each core is faster than all cores on each image
  return RunPeer(work.files, seconds,
                 [&](const std::string& file) { return Process(work, file).size(); });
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

absl::Status CheckAgainstOpenCv(const FileWork& work, const std::string& file,
                                const std::string& result) {
  // Resizing, weighting and WebP's effort differ a little.
  constexpr double kMostMeanLevels = 2.5;
  const cv::Mat expected = AsShown(Process(work, file));
  const cv::Mat actual = AsShown(result);
  if (actual.size() != expected.size() || actual.type() != expected.type()) {
    return absl::InternalError("the reply is not a picture of the right size");
  }
  std::vector<cv::Rect> parts = work.regions;
  parts.emplace_back(cv::Point(), actual.size());
  for (const cv::Rect& part : parts) {
    const double levels =
        cv::norm(actual(part), expected(part), cv::NORM_L1) / part.area() / actual.channels();
    if (levels > kMostMeanLevels) {
      return absl::InternalError(
          absl::StrCat("the reply is off by ", levels, " levels on average"));
    }
  }
  return absl::OkStatus();
}

}  // namespace gridfill
