#include "server/backend/cpu/cpu_backend.h"

#include <dlfcn.h>

#include "opencv2/core.hpp"
#include "server/backend/cpu/bands.h"
#include "server/batching/host_pool.h"

namespace gridfill {
namespace {

// A batch runs on one thread, so this is also how long its first job can wait for its last.
constexpr int64_t kBatchCostNs = 10'000'000;

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const BackendOptions& options)
      : pool_({.name = "compute",
               .limits = {options.max_batch, kBatchCostNs},
               .batch_wait = options.batch_wait,
               .on_batch = [options](int size, double) { options.on_batch(size); }},
              options.threads) {}

  const BackendInfo& info() const override { return info_; }

  Stage Run(GraphWork& work) override {
    return pool_.MakeBatchedTask(kImageLane, GraphBands(work));
  }
  Stage MatMul(MatMulWork& work) override {
    return pool_.MakeBatchedTask(kMatMulLane, MatMulBands(work));
  }

 private:
  const BackendInfo info_ = {.name = "cpu", .device_name = "CPU"};
  HostPool pool_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(const BackendOptions& options) {
  // The workers already fill the cores. OpenCV's BLAS, if it is OpenBLAS, has threads of its own.
  cv::setNumThreads(0);
  if (void* set_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set_threads)(1);
  }
  return std::make_unique<CpuBackend>(options);
}

}  // namespace gridfill
