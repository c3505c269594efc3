// The Process requests of a job on uploads, and the check on their replies.
#pragma once

#include <string>
#include <vector>

#include "bench/child_server.h"
#include "bench/work.h"

namespace gridfill {

// Serialized, one for each file.
std::vector<std::string> UploadRequests(const UploadWork& work);

// Each file's results in turn.
absl::StatusOr<std::vector<std::string>> UploadResults(const ChildServer& server,
                                                       const UploadWork& work);

// Compares all of those with OpenCV's resize. Returns their mean size for one file.
absl::StatusOr<double> CheckUploads(const ChildServer& server, const UploadWork& work);

// As a viewer shows its first frame over black, in BGR.
cv::Mat Shown(const std::string& file);

}  // namespace gridfill
