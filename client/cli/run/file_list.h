// Which files a run reads, and where their results go.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/run/run_arguments.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct OutputFile {
  std::filesystem::path path;
  v1::ImageFormat format;
  bool replaces_input = false;
  // A file that is there already may be one of the user's originals.
  bool in_input_folder = false;
};

struct ImageFile {
  std::filesystem::path input;
  std::filesystem::path name;  // its path within the input folder, or else its file name
  int64_t size_bytes = 0;
  std::vector<OutputFile> outputs;  // one for each target
  absl::Status refusal;             // why it must not be sent, if so
};

// Something in an input folder that is not read.
struct OtherFile {
  std::filesystem::path path;
  std::string reason;
  bool is_failure = false;  // it may be, or may hold, an image that the user meant
};

struct FileList {
  std::vector<ImageFile> images;
  std::vector<OtherFile> others;
  std::vector<std::filesystem::path> output_folders;
  mode_t folder_permissions = 0777;  // the most that a new output folder may allow
  // Every target is a folder. The run then keeps journals, goes on past a bad file and sums up.
  bool into_folders = false;
};

// With one input file, a target may name a file. Otherwise it is a folder, in which the inputs keep
// their names, and a folder's images keep their places. Writes nothing.
absl::StatusOr<FileList> ListFiles(const RunArguments& arguments);

// Fails if one cannot be made, or cannot be written to.
absl::Status MakeOutputFolders(const FileList& list);

}  // namespace gridfill
