// --review: gathers a thumbnail of each result, and writes the page.
#pragma once

#include <vector>

#include "client/cli/commands.h"
#include "client/cli/run/file_list.h"
#include "client/cli/run/outcome.h"

namespace gridfill {

// For asking before the run. Fails if the page cannot be written, or would replace one of its
// files.
absl::Status CheckReviewPath(const RedactArguments& arguments, const FileList& list);

// `found` and `outcomes` have an element for each image. The thumbnails are made from the results
// on the disk, so the page shows nothing that those do not.
absl::Status WriteReview(const Session& session, const RedactArguments& arguments,
                         const FileList& list, const boxes::Found& found,
                         const std::vector<Outcome>& outcomes);

}  // namespace gridfill
