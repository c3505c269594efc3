// Times work on the GPU, ours and the peers' alike.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "bench/results.h"
#include "server/backend/cuda/trials/sample_work.h"

namespace gridfill {

// Every time is a median, after a warm-up, between events on the stream. Work is timed both on an
// idle stream and queued behind a pause, which hides the host's part as a busy server does, and the
// better time counts.
class GpuTimer {
 public:
  GpuTimer(const Gpu& gpu, BatchRunner& runner) : gpu_(gpu), runner_(runner) {}

  const Gpu& gpu() const { return gpu_; }
  BatchRunner& runner() const { return runner_; }

  template <typename Value>
  absl::StatusOr<DeviceBuffer> OnDevice(const std::vector<Value>& values) const {
    return CopyToDevice(
        runner_, {reinterpret_cast<const char*>(values.data()), sizeof(Value) * values.size()});
  }

  // `enqueue` uses the runner's stream.
  absl::StatusOr<double> PeerUs(absl::FunctionRef<absl::Status()> enqueue);
  // One copy of this many bytes within the device.
  absl::StatusOr<double> CopyUs(int64_t size_bytes);

  enum class Timed {
    kLaunchPath,      // the upload of the grids' tables, and the kernels
    kLaunchesSingly,  // the same, with a launch for each sample
    kKernelsAlone,
  };
  struct Ours {
    double time_us;
    std::string variants;
  };
  // The server's tuned variants. Checks the output afterwards.
  absl::StatusOr<Ours> OursUs(SampleWork& work, Timed timed = Timed::kLaunchPath);

  // Times each of `names` that can serve the work, for the tuned_vs_best row.
  absl::Status CompareWithAll(SampleWork& work, const std::vector<std::string>& names,
                              std::string_view row);
  void AddTunedVsBest(Results& results) const;

 private:
  absl::StatusOr<double> MedianUs(absl::FunctionRef<absl::StatusOr<double>(bool pause)> run);
  absl::StatusOr<Ours> Time(SampleWork& work, std::string_view variant, Timed timed);
  absl::Status Pause();

  const Gpu& gpu_;
  BatchRunner& runner_;
  TuningTable tuning_;  // made at first use, as the server makes it
  struct {
    double tuned_us = 0;
    double best_us = 0;
    std::string remark;
  } worst_;
};

}  // namespace gridfill
