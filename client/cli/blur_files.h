// Which file goes where, for `gridfill blur`.
#pragma once

#include <filesystem>
#include <vector>

#include "client/cli/commands.h"

namespace gridfill {

struct BlurFile {
  std::filesystem::path input;
  std::filesystem::path output;
  v1::ImageFormat format;
  absl::Status refusal;  // why it must not be written, if so
};

struct BlurFiles {
  std::vector<BlurFile> files;
  // Links to folders that are not inputs themselves. They are not followed, as they may lead
  // anywhere, and a run may overwrite what it finds.
  std::vector<std::filesystem::path> linked_folders;
  bool into_folder = false;
};

// One input and a file's name give that file. Otherwise the output is a folder, in which the inputs
// keep their names, and a folder's images keep their places in it.
absl::StatusOr<BlurFiles> ListBlurFiles(const BlurArguments& arguments);

}  // namespace gridfill
