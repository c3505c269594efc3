// gridfill-server. This file alone names the back ends.
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "server/app/serve.h"
#include "server/backend/cpu/cpu_backend.h"
#include "server/backend/cuda/trials/tune_gpu.h"
#include "server/codec/in_child.h"

namespace gridfill {
namespace {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const ServerFlags& flags,
                                                     const BackendOptions& options) {
  if (flags.backend == "cpu") return MakeCpuBackend(options);
  absl::StatusOr<std::unique_ptr<Gpu>> gpu = Gpu::Open(flags.device);
  absl::Status cause = gpu.status();
  if (gpu.ok()) {
    auto backend = StartTunedBackend(*std::move(gpu), options);
    // A card that gives wrong results stops start-up, even under auto. A full one need not.
    if (!absl::IsResourceExhausted(backend.status())) return backend;
    cause = backend.status();
  }
  if (flags.backend == "cuda") return cause;
  LOG(WARNING) << "Using the CPU back end, which is much slower: " << cause.message();
  return MakeCpuBackend(options);
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) {
  gridfill::codec::AllowEncodingChildren(argc, argv);
  const gridfill::ServerFlags flags = gridfill::ParseServerFlags(argc, argv);
  return gridfill::Serve(
      flags, [&](const auto& options) { return gridfill::MakeBackend(flags, options); });
}
