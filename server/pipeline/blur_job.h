// One blur, from its request to its result.
#pragma once

#include <optional>

#include "server/pipeline/blur_plan.h"
#include "server/pipeline/pipeline.h"

namespace gridfill {

struct BlurResult {
  ImageLayout layout;
  std::optional<FileFormat> format;  // unset for packed raw pixels
  absl::Cord bytes;
  int orientation_applied = 1;
};

class BlurJob : public AdmittedJob {
 public:
  BlurJob(Pipeline& pipeline, BlurSpec spec) : AdmittedJob(pipeline), spec_(std::move(spec)) {}

  // Once the job has ended well.
  const BlurResult& result() const { return result_; }

 private:
  Stage NextStage() override;

  // The chain, in order. A link with nothing to do returns a null task.
  Stage ReadHeaders();
  Stage SeekAdmission();
  Stage DecodeOnDevice();
  Stage PrepareOnHost();
  Stage Compute();
  Stage Encode();
  Stage Conclude();

  absl::Status Plan();
  absl::Status Prepare();
  absl::Status DecodeOnHost(ImageSource& source, const FileInfo& header, Picture& picture);
  absl::Status EncodeOnHost();

  BlurSpec spec_;
  BlurHeaders headers_;
  BlurPlan plan_;
  BlurResult result_;
  size_t next_link_ = 0;
};

}  // namespace gridfill
