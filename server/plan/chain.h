// A Process request as the server holds it. A Blur request is translated into one.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

inline constexpr int kMaxSteps = 32;
inline constexpr int kMaxOutputs = 16;

struct Chain {
  // The start of the name of a field of an output, such as "outputs[1].".
  std::string OutputPath(int output) const {
    return numbers_paths ? absl::StrCat("outputs[", output, "].") : "";
  }
  // The same for a step. `output` is -1 for a shared one.
  std::string StepPath(int output, int step) const {
    if (!numbers_paths) return "";
    return absl::StrCat(output < 0 ? "" : OutputPath(output), "steps[", step, "].");
  }

  v1::ProcessRequest request;  // with no outputs, only the picture's headers are read
  // False if the caller's message had no lists of steps and outputs for an error to point into.
  bool numbers_paths = true;
};

}  // namespace gridfill
