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

// Has one thread for each core call `process` on the files, for that long.
double FilesPerS(const FileWork& work, double seconds,
                 absl::FunctionRef<void(const std::string& file)> process);

}  // namespace gridfill
