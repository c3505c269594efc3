#include "server/batching/admission.h"

#include "server/base/bytes.h"
#include "server/base/status.h"

namespace gridfill {

absl::Status Admission::CheckFits(int64_t bytes) const {
  if (bytes <= budget_bytes_) return absl::OkStatus();
  return Invalid("the request needs ", (bytes + kMiB - 1) / kMiB,
                 " MiB of memory, past the server's work limit of ", budget_bytes_ / kMiB, " MiB");
}

absl::StatusOr<Lease> Admission::Admit(int64_t bytes) {
  RETURN_IF_ERROR(CheckFits(bytes));
  int64_t before = admitted_bytes_.load();
  do {
    if (before + bytes > budget_bytes_) {
      return absl::ResourceExhaustedError(
          "the server is busy: its budget of admitted work is full");
    }
  } while (!admitted_bytes_.compare_exchange_weak(before, before + bytes));
  return Lease([this, bytes] { admitted_bytes_ -= bytes; });
}

Lease Admission::Charge(int64_t bytes) {
  admitted_bytes_ += bytes;
  return Lease([this, bytes] { admitted_bytes_ -= bytes; });
}

}  // namespace gridfill
