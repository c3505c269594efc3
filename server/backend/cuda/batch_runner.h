// Runs batches: their uploads, their launches and their downloads. It is the only code that
// launches the server's kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "server/backend/cuda/batch.h"
#include "server/backend/cuda/gpu.h"
#include "server/batching/metrics.h"

namespace gridfill {

struct BatchReport {
  struct Launch {
    Variant::Phase phase;
    LaunchRecord record;                            // without request_blocks
    std::vector<std::pair<int, int>> owner_blocks;  // for each item: its owner, and its blocks
  };

  // Adds a later batch's figures.
  void Append(BatchReport later);

  double upload_us = 0;
  double kernels_us = 0;
  double download_us = 0;
  std::vector<Launch> launches;
};

// Owns a stream and its staging memory. For one thread at a time.
class BatchRunner {
 public:
  static constexpr int64_t kStagingBytes = 4 * kTransferBandBytes;

  static absl::StatusOr<std::unique_ptr<BatchRunner>> Create(const Gpu& gpu, bool urgent = false);

  static Batch NewBatch(bool takes_long = true) { return Batch(kStagingBytes, takes_long); }
  // Blocks until the batch is done. Even on failure, the GPU has then stopped using its memory.
  absl::StatusOr<BatchReport> Run(Batch batch);

  const Gpu& gpu() const { return gpu_; }
  cudaStream_t stream() const { return stream_.get(); }

 private:
  class Copies;
  struct Tables;

  explicit BatchRunner(const Gpu& gpu) : gpu_(gpu) {}

  absl::Status WriteTables(std::span<const Launch> launches, Tables& tables, BatchReport& report);
  absl::Status Enqueue(const Batch& batch, std::span<const Launch> launches, Tables& tables,
                       BatchReport& report);
  absl::Status Mark(size_t index);
  absl::Status SleepUntilDone();
  absl::Status Collect(const Batch& batch, const Tables& tables, BatchReport& report) const;

  const Gpu& gpu_;
  Stream stream_;
  PinnedBuffer staging_;  // a batch's downloads reuse the place of its uploads
  // First what the kernels write: each launch's flags of SMs seen, and each item's report. Then
  // each launch's table.
  PinnedBuffer host_tables_;
  DeviceBuffer device_tables_;
  std::vector<Event> marks_;
  Event wake_up_;  // a thread that waits for this one sleeps, where it would otherwise spin
};

}  // namespace gridfill
