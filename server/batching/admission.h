// The budget of memory that admitted work may hold. It is what bounds every queue.
#pragma once

#include <atomic>
#include <cstdint>

#include "absl/status/statusor.h"
#include "server/batching/lease.h"

namespace gridfill {

// Thread-safe. It outlives its leases.
class Admission {
 public:
  explicit Admission(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // RESOURCE_EXHAUSTED if there is no room now; INVALID_ARGUMENT if there never could be.
  absl::StatusOr<Lease> Admit(int64_t bytes);

  // Only the second of those checks.
  absl::Status CheckFits(int64_t bytes) const;

  // For memory that is already held, and that another lease is about to stop covering.
  Lease Charge(int64_t bytes);

  int64_t admitted_bytes() const { return admitted_bytes_.load(); }

 private:
  const int64_t budget_bytes_;
  std::atomic<int64_t> admitted_bytes_ = 0;
};

}  // namespace gridfill
