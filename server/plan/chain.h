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
    return from_blur ? "" : absl::StrCat("outputs[", output, "].");
  }
  // The same for a step. `output` is -1 for a shared one.
  std::string StepPath(int output, int step) const {
    return from_blur ? ""
                     : absl::StrCat(output < 0 ? "" : OutputPath(output), "steps[", step, "].");
  }

  // It has at least one output.
  v1::ProcessRequest request;
  // A Blur request's fields have no paths, and its regions and mask refer to the image before its
  // resize.
  bool from_blur = false;
};

}  // namespace gridfill
