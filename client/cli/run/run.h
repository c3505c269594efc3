// Takes files through the server, many at a time, for `blur`, `process` and `redact`.
#pragma once

#include <vector>

#include "client/cli/run/file_job.h"
#include "client/cli/session.h"

namespace gridfill {

struct RunResult {
  absl::Status status;            // the caller prints it
  std::vector<Outcome> outcomes;  // one for each image
};

// Sends each image, writes its results and prints the report. The output folders must exist.
RunResult RunFiles(const Session& session, const RunArguments& arguments, const FileList& list,
                   const FileJob& job);

}  // namespace gridfill
