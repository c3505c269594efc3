// One chain, from its request to its results.
#pragma once

#include <optional>
#include <vector>

#include "server/pipeline/admitted_job.h"
#include "server/plan/plan.h"

namespace gridfill {

struct ImageResult {
  ImageLayout layout;
  std::optional<FileFormat> format;  // unset for packed raw pixels
  absl::Cord bytes;
  int frames;
  int64_t kept_blocks;
  int shapes_filtered;
};

class ImageJob : public AdmittedJob {
 public:
  ImageJob(Pipeline& pipeline, Arrival arrival, Chain chain)
      : AdmittedJob(pipeline, std::move(arrival)), chain_(std::move(chain)) {}

  // Once the job has ended well.
  const std::vector<ImageResult>& results() const { return results_; }
  const v1::Source& source() const { return source_; }

 private:
  using Link = Stage (ImageJob::*)();

  Stage NextStage() override;

  // The links, in order. Each names the next. One with nothing to wait for returns a null task.
  Stage ReadHeaders();
  Stage SeekAdmission();
  Stage ChooseDecoder();
  Stage ReadPixels();
  Stage Prepare();
  Stage Compute();
  Stage CheckGraph();
  Stage Encode();
  Stage Conclude();

  ProbeOptions probe_options();
  absl::Status ProbeAndPlan();
  absl::Status Replan();
  absl::Status ReplanAdmitted();
  absl::Status TryGpuDecoder();
  absl::Status ReadPixelsOf(Input& input);
  void CountCodecs();

  Link next_ = &ImageJob::ReadHeaders;
  Chain chain_;
  std::vector<Input> inputs_;
  Lease host_core_;  // one of Pipeline::optional_decodes, until the picture is decoded
  Plan plan_;
  GraphWork work_ = {};
  std::vector<ImageResult> results_;
  v1::Source source_;
};

}  // namespace gridfill
