// The arguments that `blur`, `process` and `redact` share.
#pragma once

#include <string>
#include <vector>

namespace gridfill {

// Where one output of each image goes.
struct Target {
  std::string path;    // a file or a folder
  std::string format;  // an extension such as "jpg"; if empty, the names decide
  // In a folder, a file whose extension belies its content keeps the format of its content.
  bool preserve = false;
};

struct RunArguments {
  std::vector<std::string> inputs;  // files and folders
  std::vector<Target> targets;
  std::vector<std::string> other_inputs;  // such as a mask: no output may replace them
  bool overwrite_input = false;
  bool refilter = false;
  int jobs = 128;
};

}  // namespace gridfill
