// One card: what it is, what it can launch, and its memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/container/node_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "kernels/grid/occupancy.h"
#include "kernels/grid/variant.h"
#include "server/backend/cuda/handles.h"
#include "server/base/arena.h"
#include "server/base/bytes.h"

namespace gridfill {

class Gpu;

struct ReturnToPool {
  void operator()(uint8_t* data) const;
  const Gpu* gpu = nullptr;
  int64_t size_bytes = 0;
  bool from_arena = false;  // rather than from the driver
};
// Usable on any stream at once. It must outlive the work that uses it.
using DeviceBuffer = std::unique_ptr<uint8_t, ReturnToPool>;

struct KernelFacts {
  int registers_per_thread = 0;
  int shared_bytes_per_block = 0;
  int blocks_per_sm = 0;  // 0 if the card cannot launch it
  double occupancy = 0;
};

// Thread-safe. It outlives its buffers.
class Gpu {
 public:
  // An error names the cause: no driver, an old one, no device, or no kernels for the card.
  // With `basic`, it does without what some hosts lack: memory pools, which some vGPUs have none
  // of, and the calls of newer drivers.
  static absl::StatusOr<std::unique_ptr<Gpu>> Open(int device, bool basic = false);

  // Each thread calls this before other CUDA calls.
  absl::Status MakeCurrent() const;
  // Fails once any work has left the context unusable.
  absl::Status Health() const;

  const cudaDeviceProp& properties() const { return properties_; }
  bool batches_copies() const { return batches_copies_; }
  SmLimits sm_limits() const;
  int64_t free_bytes_at_start() const { return free_bytes_at_start_; }

  // Loads the kernel the first time.
  absl::StatusOr<KernelFacts> Inspect(const Variant& variant) const ABSL_LOCKS_EXCLUDED(mutex_);

  // From a pool that keeps what it has once taken from the driver, so that steady work takes none.
  absl::StatusOr<DeviceBuffer> Allocate(int64_t size_bytes) const;
  int64_t PoolBytes() const;
  // Of all buffers that exist, but for the arena itself.
  int64_t UsedBytes() const { return used_bytes_; }
  // Memory for a result to be sent from: pinned, while there is some to spare. It may outlive this.
  HostBuffer AllocateResult(int64_t size_bytes) const;

  // Sets memory aside, from which the two above then serve without calling the driver.
  // compute-sanitizer cannot see a buffer's ends there. Call it once, before threads share this.
  absl::Status ReserveArenas();

 private:
  friend struct ReturnToPool;

  struct ResultArena;

  explicit Gpu(int device) : device_(device) {}
  absl::Status Initialize(bool basic);
  absl::Status CreatePool();

  const int device_;
  cudaDeviceProp properties_ = {};
  bool batches_copies_ = false;
  int64_t free_bytes_at_start_ = 0;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  // null if the card has none
  // Orders the pool's allocations and frees. It runs no work, so they take effect at once.
  Stream pool_stream_;
  mutable std::atomic<int64_t> used_bytes_ = 0;
  DeviceBuffer arena_memory_;
  std::unique_ptr<Arena> arena_;
  std::shared_ptr<ResultArena> results_;
  mutable absl::Mutex mutex_;
  mutable absl::node_hash_map<const Variant*, KernelFacts> facts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
