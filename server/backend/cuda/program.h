// A request's work on the GPU: uploads, then rounds of kernels, then downloads. It is cut so finely
// that any batch can take some more of it.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/strings/cord.h"
#include "kernels/grid/variant.h"
#include "server/backend/cuda/gpu.h"
#include "server/graph/graph.h"

namespace gridfill {

// The most that one upload or download moves.
inline constexpr int64_t kTransferBandBytes = int64_t{8} << 20;

int64_t TransferCostNs(int64_t bytes);
// That, and a worker's gathering of the bytes on a slow host. Batches that are cut by this spread
// over the workers, and find their payloads still in the cache.
int64_t GatherAndUploadCostNs(int64_t bytes);

struct Upload {
  absl::Cord source;
  int64_t offset_bytes;
  int64_t stride_bytes;
  DeviceRows to;
};

struct Download {
  DeviceRows from;
  uint8_t* packed;
  bool direct;  // `packed` is pinned and the rows have no padding, so it needs no staging
};

inline int64_t CostNs(const Upload& upload) { return TransferCostNs(upload.to.span_bytes()); }
inline int64_t CostNs(const Download& download) {
  return TransferCostNs(download.from.span_bytes());
}
inline int64_t CostNs(const WorkItem& item) { return 100 + item.cost_ns; }

struct Program {
  // Memory that lasts as long as the program.
  absl::StatusOr<uint8_t*> Allocate(const Gpu& gpu, int64_t size_bytes);

  void AddUpload(const HostRows& source, DeviceRows to);
  // `bytes` outlive the program.
  void AddUpload(std::string_view bytes, uint8_t* to);
  // They run after the rounds that it has.
  void AddRounds(Rounds more);
  // Returns the packed rows, which must be kept, and not be read, until the program has ended.
  absl::Cord AddDownload(const Gpu& gpu, DeviceRows from);

  bool has_work() const { return !uploads.empty() || !rounds.empty() || !downloads.empty(); }
  // True if a long-running launch is still to come.
  bool RunsLong() const;
  // True if nothing else is left to do before such a launch.
  bool RunsLongNext() const;
  // Call it once all work that was taken has run. Returns whether the program then has more. If it
  // cannot add that work, it has none, and `status` says why.
  bool Continue();
  // Of what is left, counted only until `enough_ns` is reached.
  int64_t CostNs(int64_t enough_ns) const;

  std::deque<Upload> uploads;
  std::deque<Round> rounds;
  std::deque<Download> downloads;
  std::vector<DeviceBuffer> buffers;
  // If set, is called once when the work above has run, to add work that depends on its outcome.
  absl::AnyInvocable<void(Program&) &&> then;
  absl::Status status;
};

}  // namespace gridfill
