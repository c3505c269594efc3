// A closed loop of calls.
#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace gridfill {

struct LoadReport {
  double ok_per_s = 0;
  double mean_reply_bytes = 0;
  double busy_per_s = 0;
  double p50_us = 0;  // of OK calls
  double p99_us = 0;
  std::string reply;      // one of them, serialized
  size_t replied_to = 0;  // the number of its request
};

// Each caller sends the next of the serialized `requests` as soon as it has its reply, or after the
// pushback of a busy one. Any other failure is an error. The warm-up takes a third as long again.
absl::StatusOr<LoadReport> RunLoad(const std::string& address,
                                   std::span<const std::string> requests, int callers,
                                   double seconds, bool bulk = false,
                                   const std::string& method = "Blur");

}  // namespace gridfill
