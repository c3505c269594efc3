// The work of the subcommands, given their parsed arguments.
#pragma once

#include <string>
#include <vector>

#include "client/cli/boxes/boxes.h"
#include "client/cli/run/run_arguments.h"
#include "client/cli/session.h"

namespace gridfill {

struct BlurArguments {
  RunArguments run;
  v1::BlurRequest request;  // all but the images and the output's format
  std::string mask;
  std::string save_request;
};

struct ProcessArguments {
  RunArguments run;
  v1::ProcessRequest request;  // all but the image and the formats; an output for each target
};

struct RedactArguments {
  RunArguments run;
  // As for `process`. The first step hides the boxes, and its regions have no shapes yet.
  v1::ProcessRequest request;
  std::string boxes;
  boxes::Options choice;
  v1::Shape shape = v1::SHAPE_RECTANGLE;
  bool grow_is_given = false;
  bool all_frames = false;
  std::string review;
};

struct InspectArguments {
  std::vector<std::string> files;
  bool first_frame = false;
};

struct MatMulArguments {
  std::string a;
  std::string b;
  std::string c;
  v1::MatMulRequest request;  // all but the matrices
};

absl::Status RunBlur(const Session& session, BlurArguments arguments);
absl::Status RunProcess(const Session& session, ProcessArguments arguments);
absl::Status RunRedact(const Session& session, RedactArguments arguments);
absl::Status RunInspect(const Session& session, const InspectArguments& arguments);
absl::Status RunMatMul(const Session& session, MatMulArguments arguments);
absl::Status RunInfo(const Session& session);
absl::Status RunHealth(const Session& session);

}  // namespace gridfill
