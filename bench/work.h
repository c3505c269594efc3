// A job on image files, as both the service and its peers on the CPU are given it.
#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

namespace gridfill {

// Turn upright, shrink, blur and encode, at quality 90 where the format has one.
struct FileWork {
  std::vector<std::string> files;  // taken in turn
  double sigma;
  std::vector<cv::Rect> regions;  // none for the whole image
  int max_width = 0;              // 0 for no resize
  std::string mask;               // a grey PNG, or empty
  std::string extension = ".jpg";
  bool preserve = false;  // only the service can
};

// What a web site does with uploads: shrink each by Lanczos, and encode it at some quality.
struct UploadWork {
  std::vector<std::string> files;
  std::vector<int> widths;  // a result for each, from one decoding; no picture is enlarged
  std::string extension;
  int quality;
  bool square = false;  // covers a square of that width
};

struct PeerReport {
  double per_s = 0;
  double mean_result_bytes = 0;
};

// Has one process for each core call `process` on the files, for that long. It returns the size of
// its result. Threads of one process would wait for each other inside libvips.
PeerReport RunPeer(const std::vector<std::string>& files, double seconds,
                   absl::FunctionRef<size_t(const std::string& file)> process);

}  // namespace gridfill
