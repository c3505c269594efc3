// What computes: the GPU or the CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/grid/occupancy.h"
#include "server/backend/matmul_work.h"
#include "server/batching/dispatcher.h"
#include "server/graph/graph.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// Images and products queue in lanes that take turns.
enum Lane { kImageLane, kMatMulLane };

struct BackendOptions {
  int threads = 1;  // how many of the host's cores the server is to use
  int max_batch = 256;
  std::chrono::microseconds batch_wait{0};
  // A GPU batch that runs this long is taken for a hang.
  Clock::duration hang_timeout = std::chrono::seconds(30);
  // Told of each batch, and of the time that any GPU worker spent on a batch.
  std::function<void(int size)> on_batch = [](int) {};
  std::function<void(double busy_us)> on_gpu_busy = [](double) {};
};

struct BackendInfo {
  // Null for the CPU.
  const TuningTable* gpu_tuning() const { return sm_count > 0 ? &tuning : nullptr; }

  std::string name;
  std::string device_name;
  int sm_count = 0;
  std::optional<SmLimits> sm_limits;
  int64_t free_device_bytes = 0;  // at start-up; 0 without a device
  TuningTable tuning;
  // True if it has workers for long-running launches, which pay only in large batches.
  bool takes_long_work = false;
};

struct GraphWork {
  const Graph* graph;               // scheduled, and planned for this back end
  std::vector<absl::Cord> results;  // one for each of the graph's, once the work has ended well
};

// Thread-safe. A stage's arguments and the back end must outlive it, and making one is quick.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const BackendInfo& info() const = 0;
  // An error here is for good: the process must be restarted.
  virtual absl::Status Health() const { return absl::OkStatus(); }
  // GPU memory that the server holds, and the part of it that work is using.
  virtual int64_t ReservedDeviceBytes() const { return 0; }
  virtual int64_t UsedDeviceBytes() const { return 0; }

  virtual Stage Run(GraphWork& work) = 0;
  virtual Stage MatMul(MatMulWork& work) = 0;
};

}  // namespace gridfill
