// Hides each image's own boxes, and then runs the steps that all images share.
#pragma once

#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/run/file_job.h"

namespace gridfill {

class RedactJob : public FileJob {
 public:
  // `found` has boxes for each image of the list. All arguments must outlive the job.
  RedactJob(const Session& session, const RedactArguments& arguments, const FileList& list,
            const boxes::Found& found)
      : FileJob(session, arguments.request), arguments_(arguments), list_(list), found_(found) {}

  absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                           const CallOptions& call) const override;
  absl::Status TryOptions(const v1::Image& image) const override;
  std::string Options(const ImageFile& file) const override;
  Json Boxes(const ImageFile& file, int output) const override;
  std::string Remark(const std::vector<Outcome>& outcomes) const override;

 private:
  const boxes::ImageBoxes& BoxesOf(const ImageFile& file) const;

  const RedactArguments& arguments_;
  const FileList& list_;
  const boxes::Found& found_;
};

}  // namespace gridfill
