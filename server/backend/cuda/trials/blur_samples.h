// Sample work for each class of blur.
#pragma once

#include <memory>
#include <vector>

#include "kernels/blur/work.h"
#include "server/backend/cuda/device_image.h"
#include "server/backend/cuda/trials/sample_work.h"

namespace gridfill {

struct BlurSample {
  ImageLayout layout;
  Window window;
  bool weigh_by_alpha = false;
};

// Images of random bytes.
class BlurSamples : public SampleWork {
 public:
  static absl::StatusOr<std::unique_ptr<BlurSamples>> Create(const Gpu& gpu, BatchRunner& runner,
                                                             std::vector<BlurSample> samples,
                                                             size_t checked);

  size_t size() const override { return samples_.size(); }
  const ImageView& input(size_t sample) const { return inputs_[sample]->view; }
  DeviceRows output(size_t sample) const override { return RowsOf(outputs_[sample]->view); }

 private:
  using SampleWork::SampleWork;

  absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                  const TuningTable& tuning) override;
  absl::StatusOr<absl::Cord> Expected(size_t sample) override;

  std::vector<BlurSample> samples_;
  std::vector<std::unique_ptr<DeviceImage>> inputs_;
  std::vector<std::unique_ptr<DeviceImage>> outputs_;
};

// `gpu` and `runner` outlive the workloads.
absl::StatusOr<std::vector<Workload>> BlurWorkloads(const Gpu& gpu, BatchRunner& runner);

}  // namespace gridfill
