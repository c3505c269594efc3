#include "server/rpc/review_calls.h"

#include <vector>

namespace gridfill {
namespace {

void EndStalledCalls(Services& services, Clock::time_point now) {
  const Clock::time_point too_long = now - services.options.io_timeout;
  services.calls.Abort([&](const Call& call) {
    if (call.writing_since() < too_long) {
      return absl::DeadlineExceededError(
          "the caller took too long to receive its reply (--io_timeout_s)");
    }
    if (!call.is_stream() && call.reader().reading_since() < too_long) {
      return absl::DeadlineExceededError(
          "the caller took too long to send its request (--io_timeout_s)");
    }
    if (call.is_stream() && services.draining && !call.owes_answers()) {
      return absl::UnavailableError("the server is stopping");
    }
    return absl::OkStatus();
  });
}

void FreeSlots(Services& services, Clock::time_point now) {
  // Waiving starts other reads, which must not happen under the register's lock.
  std::vector<Budget::ClaimId> claims;
  services.calls.ForEach([&](Call& call) {
    const auto claim = call.reader().Review(now, services.options.contended_read_timeout);
    if (claim) claims.push_back(*claim);
  });
  for (const Budget::ClaimId claim : claims) services.read_slots.Waive(claim);
}

}  // namespace

void ReviewCalls(Services& services) {
  const Clock::time_point now = Clock::now();
  EndStalledCalls(services, now);
  if (services.read_slots.waiting_claims() > 0) FreeSlots(services, now);
  services.read_slots.Review(now);
  services.pipeline.work.Review(now);
}

}  // namespace gridfill
