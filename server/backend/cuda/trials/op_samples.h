// Sample work for any operation.
#pragma once

#include <memory>
#include <vector>

#include "server/backend/cuda/trials/sample_work.h"
#include "server/ops/op.h"
#include "server/ops/variants.h"

namespace gridfill {

// Images of random bytes, each with a step of one operation. One that works in place cannot be
// checked.
class StepSamples : public SampleWork {
 public:
  // The first `checked` samples are checked, and the others are timed.
  static absl::StatusOr<std::unique_ptr<StepSamples>> Create(const Gpu& gpu, BatchRunner& runner,
                                                             std::vector<OpSample> samples,
                                                             size_t checked);

  size_t size() const override { return samples_.size(); }
  const OpImages& images(size_t sample) const { return images_[sample]; }
  DeviceRows output(size_t sample) const override;

 private:
  using SampleWork::SampleWork;

  absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                  const TuningTable& tuning) override;
  absl::StatusOr<absl::Cord> Expected(size_t sample) override;
  absl::StatusOr<ImageView> NewImage(const ImageLayout& layout);

  std::vector<OpSample> samples_;
  std::vector<OpImages> images_;
  Program memory_;
};

// One for each tuning class of each operation. `gpu` and `runner` outlive them.
absl::StatusOr<std::vector<Workload>> StepWorkloads(const Gpu& gpu, BatchRunner& runner);

}  // namespace gridfill
