// A request's work on the GPU, as a list of small steps that any batch can take some of.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/strings/cord.h"
#include "kernels/grid/variant.h"
#include "server/backend/cuda/gpu.h"

namespace gridfill {

// The order of kernels within a batch. Requests share a launch where phase and variant are equal.
enum Phase { kUpload, kArrange, kResize, kMain, kSecondPass, kCompose, kDownload };

// Rows in GPU memory.
struct DeviceRows {
  uint8_t* data;
  int64_t pitch_bytes;
  int64_t row_bytes;
  int64_t rows;

  int64_t span_bytes() const { return (rows - 1) * pitch_bytes + row_bytes; }
};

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

// The most that one upload or download moves.
inline constexpr int64_t kTransferBandBytes = int64_t{8} << 20;

int64_t TransferCostNs(int64_t bytes);
// That, and a worker's gathering of the bytes on a slow host. Batches that are cut by this spread
// over the workers, and find their payloads still in the cache.
int64_t GatherAndUploadCostNs(int64_t bytes);

// Steps of one phase in a row are independent. A step of another phase needs those before it.
struct Step {
  int64_t cost_ns() const;

  int phase;
  std::variant<Upload, WorkItem, Download> action;
};

struct Program {
  // Memory that lasts as long as the program.
  absl::StatusOr<uint8_t*> Allocate(const Gpu& gpu, int64_t size_bytes);

  void AddUpload(const absl::Cord& source, int64_t stride_bytes, DeviceRows to);
  // `bytes` outlive the program.
  void AddUpload(std::string_view bytes, uint8_t* to);
  void AddKernels(int phase, std::vector<WorkItem> items);
  // Lets its kernels join the launches of kindred variants, as nothing is pinned.
  void AllowOtherVariants();
  // Ends the program: `deliver` gets the packed rows.
  void AddDownload(const Gpu& gpu, DeviceRows from, absl::AnyInvocable<void(absl::Cord)> deliver);

  std::deque<Step> steps;
  std::vector<DeviceBuffer> buffers;
  // Hands the result over, after the last step.
  absl::AnyInvocable<void()> publish;
};

}  // namespace gridfill
