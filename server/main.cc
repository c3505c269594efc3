// gridfill-server. This file alone names the back ends.
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "server/app/serve.h"
#include "server/backend/cpu/cpu_backend.h"
#include "server/backend/cuda/cuda_backend.h"

namespace gridfill {
namespace {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const ServerFlags& flags,
                                                     const BackendOptions& options) {
  if (flags.backend == "cpu") return MakeCpuBackend(options, flags.threads);
  absl::StatusOr<std::unique_ptr<Gpu>> gpu = Gpu::Open(flags.device);
  if (!gpu.ok()) {
    if (flags.backend == "cuda") return gpu.status();
    LOG(WARNING) << "Using the CPU back end, which is much slower: " << gpu.status().message();
    return MakeCpuBackend(options, flags.threads);
  }
  // A card that opens but then fails its checks stops start-up, even under auto.
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(TuningTable tuning, TuneGpu(**gpu));
  LOG(INFO) << "Tuned the kernels in " << MicrosSince(start) / 1e6 << " s";
  return MakeCudaBackend(*std::move(gpu), std::move(tuning), options);
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) {
  const gridfill::ServerFlags flags = gridfill::ParseServerFlags(argc, argv);
  return gridfill::Serve(
      flags, [&](const auto& options) { return gridfill::MakeBackend(flags, options); });
}
