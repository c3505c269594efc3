// `gridfill redact`.
#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/redact/job.h"
#include "client/cli/redact/review.h"
#include "client/cli/report.h"
#include "client/cli/run/run.h"
#include "server/base/status.h"

namespace gridfill {

absl::Status RunRedact(const Session& session, RedactArguments arguments) {
  arguments.run.other_inputs.push_back(arguments.boxes);
  arguments.run.other_inputs.push_back(arguments.choice.coco_images);
  ASSIGN_OR_RETURN(const FileList list, ListFiles(arguments.run));
  std::vector<std::filesystem::path> images(list.images.size());
  std::ranges::transform(list.images, images.begin(), &ImageFile::input);
  // Boxes that match no image stop the whole run: theirs may be there under another name, and would
  // be written unredacted.
  ASSIGN_OR_RETURN(const boxes::Found found,
                   boxes::ReadBoxes(arguments.boxes, images, arguments.choice));
  RETURN_IF_ERROR(MakeOutputFolders(list));
  if (!arguments.review.empty()) RETURN_IF_ERROR(CheckReviewPath(arguments, list));

  const RunResult run =
      RunFiles(session, arguments.run, list, RedactJob(session, arguments, list, found));
  if (arguments.review.empty() || IsAboutTheServer(run.status)) return run.status;
  absl::Status reviewed = WriteReview(session, arguments, list, found, run.outcomes);
  if (run.status.ok()) return reviewed;
  if (!reviewed.ok()) Complain(reviewed);
  return run.status;
}

}  // namespace gridfill
