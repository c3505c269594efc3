// The photo that the benchmark's files are made from.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "opencv2/core/mat.hpp"

namespace gridfill {

// With an empty path, draws a picture that compresses about as a photo does.
absl::StatusOr<cv::Mat> LoadPhoto(const std::string& path);

cv::Mat Resized(const cv::Mat& photo, cv::Size size);

// The arguments are cv::imencode's.
std::string Encoded(const cv::Mat& image, const std::string& extension,
                    const std::vector<int>& options = {});

// 4:2:0 at quality 90.
std::string AsJpeg(const cv::Mat& photo, cv::Size size);

}  // namespace gridfill
