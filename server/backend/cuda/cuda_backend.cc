#include "server/backend/cuda/cuda_backend.h"

#include <algorithm>
#include <utility>

#include "server/backend/cuda/compute_worker.h"
#include "server/backend/cuda/graph_program.h"
#include "server/backend/cuda/matmul_program.h"

namespace gridfill {
namespace {

// A worker spends half of its time gathering payloads and half waiting, so the card needs several.
// More would split small calls into smaller batches, which each pay for their launches.
constexpr int kEagerWorkers = 4;
// Large payloads need more. Each worker pins memory, and gRPC needs the other half of the cores.
int ShortWorkers(int threads) { return std::clamp(threads / 2, kEagerWorkers, 8); }

// Longer than a lone caller takes to come back over loopback or a local network.
constexpr std::chrono::microseconds kComputePoll{1500};

// With all of them, bulk files also fill the host's cores, and other calls then queue in gRPC.
constexpr int kBulkWorkers = 1;

// For launches that run long. A task waits for the next of these workers to be free.
constexpr int kLongWorkers = 4;
constexpr int kLeastLongBatch = 16;
constexpr int kMostLongBatch = 96;

class CudaBackend : public Backend {
 public:
  CudaBackend(std::unique_ptr<Gpu> gpu, TuningTable tuning, Clock::duration hang_timeout)
      : gpu_(std::move(gpu)),
        info_{"cuda",
              gpu_->properties().name,
              gpu_->properties().multiProcessorCount,
              gpu_->sm_limits(),
              gpu_->free_bytes_at_start(),
              std::move(tuning)},
        hang_timeout_(hang_timeout) {}

  absl::Status StartWorkers(const BackendOptions& options) {
    const auto on_batch = [options](int size, double run_us) {
      options.on_batch(size);
      options.on_gpu_busy(run_us);
    };
    ASSIGN_OR_RETURN(auto workers, MakeWorkers(ShortWorkers(options.threads), WorkerKind::kShort));
    queues_.short_work = std::make_unique<Dispatcher>(
        DispatcherOptions{.name = "compute",
                          .limits = {options.max_batch, kGpuBatchCostNs},
                          .batch_wait = options.batch_wait,
                          .on_batch = on_batch,
                          .poll = kComputePoll,
                          .eager_workers = kEagerWorkers,
                          .bulk_workers = kBulkWorkers},
        std::move(workers));
    if (options.max_batch < kLeastLongBatch) return absl::OkStatus();

    ASSIGN_OR_RETURN(workers, MakeWorkers(kLongWorkers, WorkerKind::kLong));
    queues_.long_work = std::make_unique<Dispatcher>(
        DispatcherOptions{.name = "long compute",
                          .limits = {std::min(options.max_batch, kMostLongBatch)},
                          .on_batch = on_batch,
                          .bulk_workers = kBulkWorkers,
                          .neighbor = queues_.short_work.get()},
        std::move(workers));
    info_.takes_long_work = true;
    return absl::OkStatus();
  }

  const BackendInfo& info() const override { return info_; }
  int64_t ReservedDeviceBytes() const override { return gpu_->PoolBytes(); }
  int64_t UsedDeviceBytes() const override { return gpu_->UsedBytes(); }

  absl::Status Health() const override {
    RETURN_IF_ERROR(queues_.short_work->CheckProgress(hang_timeout_));
    if (queues_.long_work != nullptr)
      RETURN_IF_ERROR(queues_.long_work->CheckProgress(hang_timeout_));
    return gpu_->Health();
  }

  Stage Run(GraphWork& work) override {
    return MakeComputeTask(*queues_.short_work, kImageLane, GuessCostNs(work),
                           [this, &work] { return PlanGraph(*gpu_, work); });
  }

  Stage MatMul(MatMulWork& work) override {
    ASSIGN_OR_RETURN(const ProductVariant* variant, ChooseVariant(info_.tuning, work));
    return MakeComputeTask(*queues_.short_work, kMatMulLane, GuessCostNs(work),
                           [this, variant, &work] { return PlanMatMul(*gpu_, *variant, work); });
  }

 private:
  absl::StatusOr<std::vector<std::unique_ptr<Worker>>> MakeWorkers(int count, WorkerKind kind) {
    std::vector<std::unique_ptr<Worker>> workers(count);
    for (auto& worker : workers) {
      ASSIGN_OR_RETURN(worker, MakeComputeWorker(*gpu_, queues_, kind));
    }
    return workers;
  }

  const std::unique_ptr<Gpu> gpu_;
  BackendInfo info_;
  const Clock::duration hang_timeout_;
  ComputeQueues queues_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeCudaBackend(std::unique_ptr<Gpu> gpu,
                                                         TuningTable tuning,
                                                         const BackendOptions& options) {
  auto backend =
      std::make_unique<CudaBackend>(std::move(gpu), std::move(tuning), options.hang_timeout);
  RETURN_IF_ERROR(backend->StartWorkers(options));
  return backend;
}

}  // namespace gridfill
