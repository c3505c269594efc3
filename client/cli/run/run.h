// Takes files through the server, many at a time, for `blur`, `process` and `redact`.
#pragma once

#include "client/cli/run/file_job.h"
#include "client/cli/session.h"

namespace gridfill {

// Sends each image, writes its results and prints the report. The output folders must exist. The
// caller prints the status that is returned.
absl::Status RunFiles(const Session& session, const RunArguments& arguments, const FileList& list,
                      const FileJob& job);

}  // namespace gridfill
