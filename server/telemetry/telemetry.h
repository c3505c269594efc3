// The server's counters, and their Prometheus page. No label takes a caller's text.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/batching/metrics.h"

namespace gridfill {

// Thread-safe, but for Listen.
class Telemetry {
 public:
  struct Levels {
    int64_t queued_bytes;
    int64_t work_budget_bytes;
    int64_t gpu_memory_bytes;
    int64_t open_calls;
    int64_t open_requests;
    int64_t waiting_to_be_read;
    int64_t waiting_for_admission;
  };
  struct Totals {
    uint64_t requests;
    uint64_t batches;
  };

  Telemetry();
  ~Telemetry();

  // Serves /metrics on HOST:PORT.
  absl::Status Listen(const std::string& address);

  void SetBackend(const std::string& name, const std::string& device);
  // `token_name` is the operator's, and may be empty.
  void CountCall(std::string_view method, absl::StatusCode code, const std::string& token_name);
  void CountStreamItem(absl::StatusCode code, const std::string& token_name);
  // For a job that ended well.
  void ObserveJob(const JobMetrics& metrics);
  void ObserveBatch(int size);
  void AddGpuBusyTime(double busy_us);
  void SetLevels(const Levels& levels);

  Totals totals() const;

 private:
  struct Families;
  const std::unique_ptr<Families> families_;
};

}  // namespace gridfill
