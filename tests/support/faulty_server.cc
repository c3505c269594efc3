// gridfill-server with a back end that fails on demand. An image's width picks the fault.
#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <utility>

#include "absl/log/log.h"
#include "kernels/crop/crop.h"
#include "server/app/serve.h"
#include "server/backend/cpu/cpu_backend.h"
#include "server/backend/cuda/run_now.h"
#include "server/backend/cuda/trials/tune_gpu.h"

namespace gridfill {
namespace {

enum FaultWidth { kStickyError = 1001, kHang, kOutOfMemory, kException, kHold, kRelease };

class FaultyBackend : public Backend {
 public:
  // With a card, the sticky error is a real one.
  FaultyBackend(std::unique_ptr<Backend> real, const Gpu* card, Clock::duration hang_timeout)
      : real_(std::move(real)), card_(card), hang_timeout_(hang_timeout) {}

  const BackendInfo& info() const override { return real_->info(); }

  absl::Status Health() const override {
    if (broken_) return Sticky();
    RETURN_IF_ERROR(faults_.dispatcher().CheckProgress(hang_timeout_));
    return real_->Health();
  }

  Stage MatMul(MatMulWork& work) override { return real_->MatMul(work); }

  Stage Run(GraphWork& work) override {
    const Graph::Feed& picture = work.graph->feeds().front();
    const int width = work.graph->layout(picture.buffer).width;
    if (width < kStickyError || width > kRelease) return real_->Run(work);
    if (width == kRelease) {
      release_.set_value();
      return real_->Run(work);
    }
    if (width == kHold) LOG(INFO) << "Holding a call";
    work.results = {picture.Get().bytes};
    return faults_.MakeTask([this, width] { return Fault(width); });
  }

 private:
  static absl::Status Sticky() { return CudaStatus(cudaErrorIllegalAddress, "a kernel"); }

  absl::Status Fault(int width) {
    if (width == kOutOfMemory) return CudaStatus(cudaErrorMemoryAllocation, "an allocation");
    if (width == kException) throw std::runtime_error("a library threw");
    if (width == kStickyError) {
      if (card_ != nullptr) return ReadNullOnTheCard();
      broken_ = true;
      return Sticky();
    }
    (width == kHang ? never_.get_future().share() : released_).wait();
    return absl::OkStatus();  // the image goes back as it came
  }

  absl::Status ReadNullOnTheCard() const {
    RETURN_IF_ERROR(card_->MakeCurrent());
    ASSIGN_OR_RETURN(const auto runner, BatchRunner::Create(*card_));
    const ImageView nowhere = {nullptr, 16, 16, 16, 1, 1};
    Program program;
    program.AddRounds({{WorkItem(CropVariants().front(), {1, 1}, CropParams{nowhere, nowhere})}});
    return RunPrograms(*runner, {&program, 1}).status();
  }

  const std::unique_ptr<Backend> real_;
  const Gpu* const card_;
  const Clock::duration hang_timeout_;
  std::atomic<bool> broken_ = false;
  std::promise<void> never_;
  std::promise<void> release_;
  const std::shared_future<void> released_ = release_.get_future();
  HostPool faults_{"faults", 8};
};

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const ServerFlags& flags,
                                                     const BackendOptions& options) {
  if (flags.backend != "cuda") {
    return std::make_unique<FaultyBackend>(MakeCpuBackend(options), nullptr, options.hang_timeout);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Gpu> gpu, Gpu::Open(flags.device));
  const Gpu* card = gpu.get();
  ASSIGN_OR_RETURN(auto real, StartTunedBackend(std::move(gpu), options));
  return std::make_unique<FaultyBackend>(std::move(real), card, options.hang_timeout);
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) {
  const gridfill::ServerFlags flags = gridfill::ParseServerFlags(argc, argv);
  return gridfill::Serve(
      flags, [&](const auto& options) { return gridfill::MakeBackend(flags, options); });
}
