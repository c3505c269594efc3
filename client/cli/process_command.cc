// `gridfill process`.
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/run/run.h"
#include "server/base/status.h"

namespace gridfill {

absl::Status RunProcess(const Session& session, ProcessArguments arguments) {
  const absl::StatusOr<FileList> list = ListFiles(arguments.run);
  if (!list.ok()) return list.status();
  RETURN_IF_ERROR(MakeOutputFolders(*list));
  return RunFiles(session, arguments.run, *list, FileJob(session, std::move(arguments.request)))
      .status;
}

}  // namespace gridfill
