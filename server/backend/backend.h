// What computes: the GPU or the CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "kernels/grid/occupancy.h"
#include "kernels/jpeg/scan.h"
#include "server/backend/blur_work.h"
#include "server/backend/matmul_work.h"
#include "server/batching/dispatcher.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// Each operation queues in a lane of its own.
enum Lane { kBlurLane, kMatMulLane };

struct BackendOptions {
  int max_batch = 256;
  std::chrono::microseconds batch_wait{0};
  // A GPU batch that runs this long is taken for a hang.
  Clock::duration hang_timeout = std::chrono::seconds(30);
  // Told of each batch of blurs or products, and of the time that any GPU worker spent on a batch.
  std::function<void(int size)> on_batch = [](int) {};
  std::function<void(double busy_us)> on_gpu_busy = [](double) {};
};

struct BackendInfo {
  std::string name;
  std::string device_name;
  int sm_count = 0;
  std::optional<SmLimits> sm_limits;
  int64_t free_device_bytes = 0;  // at start-up; 0 without a device
  TuningTable tuning;
};

// JPEGs that stay in a back end's memory.
class DeviceJpeg {
 public:
  virtual ~DeviceJpeg() = default;

  virtual bool has_decoder() const = 0;
  // `file` is a plain JPEG of `picture.layout`. If it is damaged, or the decoder declines it or
  // fails on it, the stage is null or ends well, and `picture.on_device` stays null. A lack of
  // memory or a failed device is an error.
  virtual Stage Decode(std::string_view file, const JpegScan& scan, Picture& picture) = 0;

  virtual bool CanEncode(const ImageLayout& layout) const = 0;
  virtual Stage Encode(const Picture& picture, int quality, absl::Cord& file) = 0;
};

// Thread-safe. A stage's arguments must outlive it, and making one is quick.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const BackendInfo& info() const = 0;
  // An error here is for good: the process must be restarted.
  virtual absl::Status Health() const { return absl::OkStatus(); }
  virtual int64_t ReservedDeviceBytes() const { return 0; }

  virtual Stage Blur(BlurWork& work) = 0;
  virtual Stage MatMul(MatMulWork& work) = 0;
  // Null if files are left to the host.
  virtual DeviceJpeg* jpeg() { return nullptr; }
};

}  // namespace gridfill
