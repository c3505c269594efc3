#include "server/rpc/stalled_calls.h"

#include <algorithm>

namespace gridfill {
namespace {

// Once a connection has waited too long for a slot, ends the call that has held one longest.
void FreeASlot(Services& services, bool streams, Clock::duration contended_read_timeout) {
  ReadSlots& slots = streams ? services.stream_slots : services.unary_slots;
  Clock::time_point oldest = Clock::now() - contended_read_timeout;
  if (slots.contended_since() > oldest) return;
  const auto holds = [&](const Call& call) {
    return call.is_stream() == streams && !call.owes_answers();
  };
  services.calls.ForEach([&](const Call& call) {
    if (holds(call)) oldest = std::min(oldest, call.reading_since());
  });
  services.calls.Abort([&](const Call& call) {
    if (!holds(call) || call.reading_since() > oldest) return absl::OkStatus();
    if (!streams) slots.Distrust(call.connection());
    return absl::UnavailableError("the caller was too slow to send while others were waiting");
  });
}

}  // namespace

void EndStalledCalls(Services& services, Clock::duration io_timeout,
                     Clock::duration contended_read_timeout) {
  const Clock::time_point too_long = Clock::now() - io_timeout;
  services.calls.Abort([&](const Call& call) {
    if (call.writing_since() < too_long) {
      return absl::DeadlineExceededError("the caller took too long to receive its reply");
    }
    if (!call.is_stream() && call.reading_since() < too_long) {
      return absl::DeadlineExceededError("the caller took too long to send its request");
    }
    if (call.is_stream() && services.draining && !call.owes_answers()) {
      return absl::UnavailableError("the server is stopping");
    }
    return absl::OkStatus();
  });
  for (const bool streams : {false, true}) FreeASlot(services, streams, contended_read_timeout);
}

}  // namespace gridfill
