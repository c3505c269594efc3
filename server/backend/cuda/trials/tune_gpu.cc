#include "server/backend/cuda/trials/tune_gpu.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/log/log.h"
#include "server/backend/cuda/cuda_backend.h"
#include "server/backend/cuda/trials/codec_samples.h"
#include "server/backend/cuda/trials/op_samples.h"
#include "server/backend/cuda/trials/product_samples.h"

namespace gridfill {

constexpr int kTuningRounds = 5;

absl::StatusOr<std::vector<Workload>> GpuWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> all;
  for (const auto list : {StepWorkloads, CodecWorkloads, MatMulWorkloads}) {
    ASSIGN_OR_RETURN(std::vector<Workload> workloads, list(gpu, runner));
    std::ranges::move(workloads, std::back_inserter(all));
  }
  return all;
}

absl::StatusOr<TuningTable> TuneGpu(const Gpu& gpu) {
  ASSIGN_OR_RETURN(const std::unique_ptr<BatchRunner> runner, BatchRunner::Create(gpu));
  ASSIGN_OR_RETURN(const std::vector<Workload> workloads, GpuWorkloads(gpu, *runner));
  return Tune(workloads, kTuningRounds);
}

absl::StatusOr<std::unique_ptr<Backend>> StartTunedBackend(std::unique_ptr<Gpu> gpu,
                                                           const BackendOptions& options) {
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(TuningTable tuning, TuneGpu(*gpu));
  LOG(INFO) << "Tuned the kernels in " << MicrosSince(start) / 1e6 << " s";
  RETURN_IF_ERROR(gpu->ReserveArenas());
  return MakeCudaBackend(std::move(gpu), std::move(tuning), options);
}

}  // namespace gridfill
