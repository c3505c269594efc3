// Runs steps of many requests as one batch: uploads, one launch for each phase and variant, and
// downloads. It is the only code that launches kernels.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "server/backend/cuda/gpu.h"
#include "server/backend/cuda/program.h"
#include "server/batching/metrics.h"

namespace gridfill {

struct BatchReport {
  struct Launch {
    int phase;
    LaunchRecord record;                            // without request_blocks
    std::vector<std::pair<int, int>> owner_blocks;  // for each item: its owner, and its blocks
  };

  double upload_us = 0;
  double kernels_us = 0;
  double download_us = 0;
  std::vector<Launch> launches;
};

// Owns a stream and its staging memory. For one thread at a time.
class BatchRunner {
 public:
  // `staging_bytes` is at least kTransferBandBytes.
  static absl::StatusOr<std::unique_ptr<BatchRunner>> Create(
      const Gpu& gpu, int64_t staging_bytes = 6 * kTransferBandBytes);

  // Moves steps from the front of `steps` into the batch: until they cost `budget_ns`, the batch is
  // full, or one must wait for a later batch. An empty batch has room for any step.
  void Take(int owner, std::deque<Step>& steps, int64_t budget_ns = INT64_MAX);

  // Blocks until the batch is done, and leaves it empty. Even on failure, the GPU has then stopped
  // using the steps' memory.
  absl::StatusOr<BatchReport> Run();

  const Gpu& gpu() const { return gpu_; }
  cudaStream_t stream() const { return stream_.get(); }

 private:
  struct Group {
    std::vector<WorkItem> items;
    std::vector<int> owners;
    int64_t cost_ns = 0;
  };
  struct Batch {
    std::vector<Upload> uploads;
    // By name rather than address, so that launches keep one order from run to run.
    std::map<std::pair<int, std::string_view>, Group> groups;
    std::vector<Download> downloads;
    int64_t upload_bytes = 0;
    int64_t download_bytes = 0;
    int64_t table_bytes = 0;
  };
  class Copies;

  BatchRunner(const Gpu& gpu, int64_t staging_bytes) : gpu_(gpu), staging_bytes_(staging_bytes) {}

  bool TryAdd(int owner, Step& step);
  void JoinSmallLaunches();
  absl::Status Enqueue(const Batch& batch, BatchReport& report);
  absl::StatusOr<std::vector<Grid>> WriteTables(const Batch& batch, BatchReport& report,
                                                Copies& copies);
  absl::Status Mark(size_t index);
  absl::Status Collect(const Batch& batch, BatchReport& report) const;

  const Gpu& gpu_;
  const int64_t staging_bytes_;
  Stream stream_;
  PinnedBuffer staging_;  // a batch's downloads reuse the place of its uploads
  // Each launch's flags of SMs seen, then each launch's table.
  PinnedBuffer host_tables_;
  DeviceBuffer device_tables_;
  std::vector<Event> marks_;
  Batch batch_;
};

}  // namespace gridfill
