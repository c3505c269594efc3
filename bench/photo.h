// The photo that the service rows send, and what OpenCV makes of it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "opencv2/core/mat.hpp"

namespace gridfill {

// With an empty path, draws a picture that compresses about as a photo does.
absl::StatusOr<cv::Mat> LoadPhoto(const std::string& path);

// 4:2:0 at quality 90.
std::string AsJpeg(const cv::Mat& photo, cv::Size size);

struct JpegWork {
  std::string file;
  double sigma;
  std::vector<cv::Rect> regions;  // none for the whole image
};

// Decodes, blurs and encodes on every core, for that long.
double OpenCvImagesPerS(const JpegWork& work, double seconds);

// The median time of a Gaussian of the photo at that size, on one core.
double OpenCvBlurUs(const cv::Mat& photo, cv::Size size, int window);

absl::Status CheckAgainstOpenCv(const JpegWork& work, const std::string& result);

}  // namespace gridfill
