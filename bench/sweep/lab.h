// Launches the lab's kernels in any shape, checks what they write, and times them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "bench/gpu_timing.h"
#include "bench/sweep/findings.h"
#include "kernels/lab/lab.h"

namespace gridfill {

struct LabLaunch {
  LabKernel kernel;
  Extent grid;
  Extent block;
  Extent part = {kLabSide, kLabSide};
};

class Lab {
 public:
  // `timer` outlives the lab.
  static absl::StatusOr<std::unique_ptr<Lab>> Create(GpuTimer& timer);
  ~Lab();

  // Gives the finding's launch and time. An illegal launch is a finding; a wrong result is an
  // error.
  absl::StatusOr<Finding> Measure(const LabLaunch& launch);
  // What a block of the kernel takes on this card.
  static absl::StatusOr<BlockNeeds> NeedsOf(const LabKernel& kernel, Extent block);

  GpuTimer& timer() const { return timer_; }
  SmLimits sm_limits() const { return timer_.gpu().sm_limits(); }
  int sm_count() const { return timer_.gpu().properties().multiProcessorCount; }

 private:
  explicit Lab(GpuTimer& timer) : timer_(timer) {}

  absl::Status MakeData();
  absl::Status MakeTexture();
  absl::Status Check(const LabLaunch& launch) const;

  GpuTimer& timer_;
  DeviceBuffer pixels_;
  DeviceBuffer a_;
  DeviceBuffer b_;
  DeviceBuffer output_;  // followed by the flags of SMs seen
  PinnedBuffer output_copy_;
  Owned<cudaArray_t, cudaFreeArray> array_;
  cudaTextureObject_t texture_ = 0;
  std::vector<uint32_t> blurred_;
  std::vector<float> product_;
};

}  // namespace gridfill
