// Made-up requests that sit in GPU memory, for the tuner and the benchmarks to check and time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/backend/cuda/run_now.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// The names of those that the card can launch.
absl::StatusOr<std::vector<std::string>> Launchable(const Gpu& gpu,
                                                    std::span<const Variant* const> variants);

class SampleWork : public Trial {
 public:
  // The first `checked` samples are checked, and the others are timed.
  absl::Status Verify(std::string_view variant) override;
  absl::StatusOr<double> TimeUs(std::string_view variant) override;

  // One program for each sample. An empty variant leaves the choice to `tuning`, as a request does.
  absl::StatusOr<std::vector<Program>> Plan(std::string_view variant,
                                            const TuningTable& tuning = {});
  // Compares what the last run left in the first `checked` outputs with the CPU back end's results.
  absl::Status Check();
  absl::Status PoisonOutputs();

  virtual size_t size() const = 0;
  virtual DeviceRows output(size_t sample) const = 0;

 protected:
  SampleWork(const Gpu& gpu, BatchRunner& runner, size_t checked)
      : gpu_(gpu), runner_(runner), checked_(checked) {}

  virtual absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                          const TuningTable& tuning) = 0;
  virtual absl::StatusOr<absl::Cord> Expected(size_t sample) = 0;
  // Turns a sample's output into what is compared.
  virtual absl::StatusOr<absl::Cord> Finish(size_t /*sample*/, absl::Cord output) { return output; }

  // Fills `to` from `pattern`, a block of random data that the GPU holds once for all samples.
  absl::Status Fill(const absl::Cord& pattern, DeviceRows to);
  // What Fill leaves there, packed.
  static absl::Cord Filled(const absl::Cord& pattern, DeviceRows rows);

  const Gpu& gpu() const { return gpu_; }

 private:
  const Gpu& gpu_;
  BatchRunner& runner_;
  const size_t checked_;
  std::vector<absl::Cord> expected_;
  DeviceBuffer pattern_;
};

}  // namespace gridfill
