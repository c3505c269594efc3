#include "bench/photo.h"

#include "opencv2/imgcodecs.hpp"
#include "opencv2/imgproc.hpp"
#include "server/base/status.h"

namespace gridfill {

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

cv::Mat Resized(const cv::Mat& photo, cv::Size size) {
  cv::Mat resized;
  cv::resize(photo, resized, size, 0, 0,
             size.width < photo.cols ? cv::INTER_AREA : cv::INTER_CUBIC);
  return resized;
}

std::string Encoded(const cv::Mat& image, const std::string& extension,
                    const std::vector<int>& options) {
  std::vector<uchar> file;
  cv::imencode(extension, image, file, options);
  return {file.begin(), file.end()};
}

std::string AsJpeg(const cv::Mat& photo, cv::Size size) {
  return Encoded(Resized(photo, size), ".jpg", {cv::IMWRITE_JPEG_QUALITY, 90});
}

}  // namespace gridfill
