#include "server/backend/cuda/cuda_backend.h"

#include <algorithm>
#include <utility>

#include "server/backend/cuda/compute_worker.h"
#include "server/backend/cuda/graph_program.h"
#include "server/backend/cuda/matmul_program.h"

namespace gridfill {
namespace {

// A worker spends half of its time on the host and half waiting, so the card needs several. Each
// spins while it waits, and pins memory.
constexpr int kWorkers = 4;
// Longer than a lone caller takes to come back over loopback or a local network.
constexpr std::chrono::microseconds kComputePoll{1500};

// With all of them, bulk files also fill the host's cores, and other calls then queue in gRPC.
constexpr int kBulkWorkers = 1;

// For launches that run long. These workers sleep while they wait. A task waits for the next one to
// be free, and a batch is as large as its uploads allow.
constexpr int kLongWorkers = 3;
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
    std::vector<std::unique_ptr<Worker>> workers(kWorkers);
    for (auto& worker : workers) {
      ASSIGN_OR_RETURN(worker, MakeComputeWorker(*gpu_));
    }
    const auto on_batch = [options](int size, double run_us) {
      options.on_batch(size);
      options.on_gpu_busy(run_us);
    };
    dispatcher_ =
        std::make_unique<Dispatcher>(DispatcherOptions{"compute",
                                                       {options.max_batch, kGpuBatchCostNs},
                                                       options.batch_wait,
                                                       on_batch,
                                                       kComputePoll,
                                                       kBulkWorkers},
                                     std::move(workers));
    return options.max_batch < kLeastLongBatch ? absl::OkStatus() : StartLongWorkers(options);
  }

  const BackendInfo& info() const override { return info_; }
  int64_t ReservedDeviceBytes() const override { return gpu_->PoolBytes(); }
  int64_t UsedDeviceBytes() const override { return gpu_->UsedBytes(); }

  absl::Status Health() const override {
    RETURN_IF_ERROR(dispatcher_->CheckProgress(hang_timeout_));
    if (long_dispatcher_ != nullptr)
      RETURN_IF_ERROR(long_dispatcher_->CheckProgress(hang_timeout_));
    return gpu_->Health();
  }

  Stage Run(GraphWork& work) override {
    const bool runs_long = info_.takes_long_work &&
                           std::ranges::any_of(work.graph->nodes(), [](const Graph::Node& node) {
                             return node.op->runs_long();
                           });
    return MakeComputeTask(runs_long ? *long_dispatcher_ : *dispatcher_, kImageLane,
                           GuessCostNs(work), [this, &work] { return PlanGraph(*gpu_, work); });
  }

  Stage MatMul(MatMulWork& work) override {
    ASSIGN_OR_RETURN(const ProductVariant* variant, ChooseVariant(info_.tuning, work));
    return MakeComputeTask(*dispatcher_, kMatMulLane, GuessCostNs(work),
                           [this, variant, &work] { return PlanMatMul(*gpu_, *variant, work); });
  }

 private:
  absl::Status StartLongWorkers(const BackendOptions& options) {
    std::vector<std::unique_ptr<Worker>> workers(kLongWorkers);
    for (auto& worker : workers) {
      ASSIGN_OR_RETURN(worker, MakeComputeWorker(*gpu_, dispatcher_.get()));
    }
    long_dispatcher_ = std::make_unique<Dispatcher>(
        DispatcherOptions{.name = "long compute",
                          .limits = {std::min(options.max_batch, kMostLongBatch)},
                          .on_batch = [options](int size, double) { options.on_batch(size); },
                          .bulk_workers = kBulkWorkers,
                          .neighbor = dispatcher_.get()},
        std::move(workers));
    info_.takes_long_work = true;
    return absl::OkStatus();
  }

  const std::unique_ptr<Gpu> gpu_;
  BackendInfo info_;
  const Clock::duration hang_timeout_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<Dispatcher> long_dispatcher_;  // hands its tasks on to the one above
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
