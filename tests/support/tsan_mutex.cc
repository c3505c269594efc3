// TSan cannot see into the prebuilt Abseil, so it would take every guarded access for a race. In
// its builds these plain versions, whose atomics it does see, stand in for Abseil's own.
#include <thread>

#include "absl/synchronization/mutex.h"

namespace absl {
ABSL_NAMESPACE_BEGIN

void Mutex::lock() {
  while (mu_.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
}

void Mutex::unlock() { mu_.store(0, std::memory_order_release); }

// Wakes at once, as a condition variable may.
bool CondVar::WaitCommon(Mutex* mutex, synchronization_internal::KernelTimeout /*timeout*/) {
  mutex->unlock();
  std::this_thread::yield();
  mutex->lock();
  return false;
}

ABSL_NAMESPACE_END
}  // namespace absl
