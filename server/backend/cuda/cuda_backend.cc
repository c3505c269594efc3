#include "server/backend/cuda/cuda_backend.h"

#include <utility>

#include "absl/log/log.h"
#include "server/backend/cuda/blur_program.h"
#include "server/backend/cuda/compute_worker.h"
#include "server/backend/cuda/jpeg.h"
#include "server/backend/cuda/matmul_program.h"

namespace gridfill {
namespace {

// With several of each, one copies or waits while another computes. Decoders spend about half their
// time on the host, so it takes five to keep an H100's engines fed.
constexpr int kComputeWorkers = 3;
constexpr int kDecodeWorkers = 5;
constexpr int kEncodeWorkers = 4;

// Longer than a lone caller takes to come back over loopback or a local network.
constexpr std::chrono::microseconds kComputePoll{1500};

template <typename MakeWorker>
absl::StatusOr<std::unique_ptr<Dispatcher>> MakeDispatcher(DispatcherOptions options, int count,
                                                           MakeWorker make_worker) {
  std::vector<std::unique_ptr<Worker>> workers(count);
  for (auto& worker : workers) {
    ASSIGN_OR_RETURN(worker, make_worker());
  }
  return std::make_unique<Dispatcher>(std::move(options), std::move(workers));
}

class CudaBackend : public Backend, DeviceJpeg {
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
    const auto on_busy = [options](int, double run_us) { options.on_gpu_busy(run_us); };
    const auto on_compute = [options](int size, double run_us) {
      options.on_batch(size);
      options.on_gpu_busy(run_us);
    };
    ASSIGN_OR_RETURN(compute_,
                     MakeDispatcher({"compute",
                                     {options.max_batch, kGpuBatchCostNs},
                                     options.batch_wait,
                                     on_compute,
                                     kComputePoll},
                                    kComputeWorkers, [&] { return MakeComputeWorker(*gpu_); }));
    ASSIGN_OR_RETURN(const NvjpegLibrary library, OpenNvjpeg(NVJPEG_BACKEND_DEFAULT));
    ASSIGN_OR_RETURN(encode_,
                     MakeDispatcher({.name = "encode", .on_batch = on_busy}, kEncodeWorkers,
                                    [&] { return MakeEncodeWorker(*gpu_, library); }));

    const absl::StatusOr<NvjpegLibrary> hardware = OpenNvjpeg(NVJPEG_BACKEND_HARDWARE);
    if (!hardware.ok()) {
      LOG(WARNING) << "JPEGs will be decoded on the host: this card has no JPEG engines, or a "
                   << "container lacks the video capability (" << hardware.status().message()
                   << ")";
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(
        decode_,
        MakeDispatcher(
            {"decode", {options.max_batch, kDecodeBatchCostNs}, options.batch_wait, on_busy},
            kDecodeWorkers, [&] { return MakeDecodeWorker(*gpu_); }));
    return absl::OkStatus();
  }

  const BackendInfo& info() const override { return info_; }
  int64_t ReservedDeviceBytes() const override { return gpu_->PoolBytes(); }

  absl::Status Health() const override {
    for (const Dispatcher* dispatcher : {compute_.get(), decode_.get(), encode_.get()}) {
      if (dispatcher != nullptr) RETURN_IF_ERROR(dispatcher->CheckProgress(hang_timeout_));
    }
    return gpu_->Health();
  }

  Stage Blur(BlurWork& work) override {
    ASSIGN_OR_RETURN(const BlurVariant* variant, ChooseVariant(info_.tuning, work));
    return MakeComputeTask(*compute_, kBlurLane, GuessCostNs(work),
                           [this, variant, &work] { return PlanBlur(*gpu_, variant, work); });
  }

  Stage MatMul(MatMulWork& work) override {
    ASSIGN_OR_RETURN(const ProductVariant* variant, ChooseVariant(info_.tuning, work));
    return MakeComputeTask(*compute_, kMatMulLane, GuessCostNs(work),
                           [this, variant, &work] { return PlanMatMul(*gpu_, *variant, work); });
  }

  DeviceJpeg* jpeg() override { return this; }

 private:
  bool has_decoder() const override { return decode_ != nullptr; }
  Stage Decode(std::string_view file, const JpegScan& scan, Picture& picture) override {
    return MakeDecodeTask(*decode_, file, scan, picture);
  }
  bool CanEncode(const ImageLayout& layout) const override { return NvjpegCanEncode(layout); }
  Stage Encode(const Picture& picture, int quality, absl::Cord& file) override {
    return MakeEncodeTask(*encode_, picture, quality, file);
  }

  const std::unique_ptr<Gpu> gpu_;
  const BackendInfo info_;
  const Clock::duration hang_timeout_;
  // Destroyed from the first stage to the last, as each may still feed the next.
  std::unique_ptr<Dispatcher> encode_;
  std::unique_ptr<Dispatcher> compute_;
  std::unique_ptr<Dispatcher> decode_;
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
