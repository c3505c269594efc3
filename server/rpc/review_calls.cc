#include "server/rpc/review_calls.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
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

// What one connection's reads without a slot hold. Only their sum is known.
struct Unbounded {
  int64_t share_bytes() const { return size_bytes / reads; }

  int64_t size_bytes = 0;
  int reads = 0;
  int reads_to_end = 0;
};

std::map<std::shared_ptr<Inflow>, Unbounded> FindUnbounded(Services& services) {
  const int64_t slot_bytes = services.pipeline.limits.message_bytes;
  std::map<std::shared_ptr<Inflow>, Unbounded> connections;
  services.calls.ForEach([&](const Call& call) {
    const MessageReader::State state = call.reader().state();
    Unbounded& own = connections[call.reader().inflow()];
    own.size_bytes -= state == MessageReader::kWithSlot ? slot_bytes : services.lookahead_bytes;
    own.reads += state == MessageReader::kWithoutSlot;
  });
  for (auto& [inflow, own] : connections)
    own.size_bytes = std::min(own.size_bytes + inflow->unread_bytes(), own.reads * slot_bytes);
  std::erase_if(connections,
                [](const auto& entry) { return entry.second.size_bytes <= entry.second.reads; });
  return connections;
}

// A read cannot be paused, so memory comes back only by ending its call.
void EndNewestSenders(Services& services) {
  auto connections = FindUnbounded(services);
  int64_t excess_bytes =
      services.read_slots.held_bytes() - MessageReader::MostBytes(services.read_slots);
  std::multimap<Clock::time_point, Unbounded*, std::greater<>> newest_first;
  for (auto& [inflow, own] : connections) {
    excess_bytes += own.size_bytes;
    newest_first.emplace(inflow->busy_since(), &own);
  }
  if (excess_bytes <= 0) return;
  for (const auto& [since, own] : newest_first) {
    for (; excess_bytes > 0 && own->reads_to_end < own->reads; ++own->reads_to_end)
      excess_bytes -= own->share_bytes();
  }
  services.calls.Abort([&](const Call& call) {
    const auto found = connections.find(call.reader().inflow());
    if (found == connections.end() || call.reader().state() != MessageReader::kWithoutSlot ||
        found->second.reads_to_end-- <= 0) {
      return absl::OkStatus();
    }
    found->first->OnRead(found->second.share_bytes());
    return absl::UnavailableError(MessageReader::kTooManySenders);
  });
}

}  // namespace

void ReviewCalls(Services& services) {
  const Clock::time_point now = Clock::now();
  EndStalledCalls(services, now);
  if (services.read_slots.waiting_claims() > 0) FreeSlots(services, now);
  EndNewestSenders(services);
  services.read_slots.Review(now);
  services.pipeline.Review(now);
  services.tokens.Review(now);
}

}  // namespace gridfill
