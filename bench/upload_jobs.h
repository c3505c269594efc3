// A web site's jobs on its users' uploads.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/work.h"

namespace gridfill {

struct UploadJob {
  // Takes its files from the subfolder `kind` of `folder` if there is one, and else makes them.
  absl::StatusOr<UploadWork> Make(const std::string& folder, const cv::Mat& photo) const;

  const char* row;
  const char* kind;
  std::vector<std::string> (*make_files)(const cv::Mat& photo);
  UploadWork work;  // without its files
};

std::span<const UploadJob> UploadJobs();

// The contents of a folder's files, in the order of their names.
absl::StatusOr<std::vector<std::string>> ReadFolder(const std::string& folder);

}  // namespace gridfill
