// OpenCV's way with a job, as a peer and as the check on the service's replies.
#pragma once

#include "absl/status/status.h"
#include "bench/work.h"

namespace gridfill {

PeerReport RunOpenCv(const FileWork& work, double seconds);

// The median time of a Gaussian of the photo at that size, on one core.
double OpenCvBlurUs(const cv::Mat& photo, cv::Size size, int window);

// Whether `result` shows about what OpenCV makes of `file`.
absl::Status CheckAgainstOpenCv(const FileWork& work, const std::string& file,
                                const std::string& result);

}  // namespace gridfill
