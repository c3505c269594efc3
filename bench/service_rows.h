// The whole service over gRPC, against OpenCV, libvips, nvJPEG's decoder and an echo.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "bench/results.h"

namespace gridfill {

struct ServiceOptions {
  std::string backend = "cuda";
  std::string photo;    // empty for a drawn one
  std::string uploads;  // a folder of real files, or empty
  double seconds = 3;
  int callers = 256;
};

absl::Status RunServiceRows(const ServiceOptions& options, Results& results);

}  // namespace gridfill
