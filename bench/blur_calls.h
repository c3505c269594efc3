// The requests that the service is loaded with, and the checks on their replies.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/child_server.h"
#include "bench/load.h"
#include "bench/work.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct BlurCall {
  std::vector<std::string> requests;  // serialized
  // Compares the reply to one of them with OpenCV's result.
  std::function<absl::Status(size_t request, const v1::BlurResponse&)> check;
};

BlurCall FileCall(const FileWork& work);
// A Gaussian of the photo at that size. One of `window` and `sigma` may be 0.
BlurCall RawCall(const cv::Mat& photo, cv::Size size, int window, double sigma);

absl::StatusOr<std::unique_ptr<ChildServer>> StartServer(const std::string& backend,
                                                         std::vector<std::string> flags = {});

// RunLoad, with one reply checked.
absl::StatusOr<LoadReport> RunChecked(const ChildServer& server, const BlurCall& call, int callers,
                                      double seconds);

}  // namespace gridfill
