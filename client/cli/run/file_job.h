// What a run does to each image. `blur`, `process` and `redact` each have one of these.
#pragma once

#include <string>

#include "client/cli/json.h"
#include "client/cli/run/file_list.h"
#include "gridfill/client.h"

namespace gridfill {

// Its methods are called from many threads at once. `file` is always an element of the run's list.
class FileJob {
 public:
  virtual ~FileJob() = default;

  // Has the server make one result for each of the file's outputs. Blocks.
  virtual absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                                   const CallOptions& call) const = 0;

  // What the server says when `image` is sent with the options that all files share.
  virtual absl::Status TryOptions(const v1::Image& image) const = 0;

  // Any bytes that change whenever the same image would get another result.
  virtual std::string Options(const ImageFile& file) const = 0;

  // For --json: an array of the regions that are filtered in one of the file's outputs.
  virtual Json Boxes(const ImageFile& file, int output) const = 0;

  // A line to add to the summary, or nothing.
  virtual std::string Remark() const { return ""; }
};

}  // namespace gridfill
