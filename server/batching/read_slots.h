// A message's size is unknown until it has been read, so only a few are read at a time.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"
#include "server/base/clock.h"
#include "server/batching/lease.h"

namespace gridfill {

// Connections take turns, and each can hold only so many slots, so that a stalled one leaves room
// for the others. Thread-safe. It outlives its leases.
class ReadSlots {
 public:
  using Granted = absl::AnyInvocable<void(Lease) &&>;

  ReadSlots(int slots, int per_connection) : per_connection_(per_connection), free_(slots) {}

  // Calls `granted` now, or later on the thread that frees a slot. Returns a ticket for Withdraw.
  uint64_t Request(const std::string& connection, Granted granted) ABSL_LOCKS_EXCLUDED(mutex_);

  // Forgets a request that is still waiting.
  void Withdraw(const std::string& connection, uint64_t ticket) ABSL_LOCKS_EXCLUDED(mutex_);

  // Since when a connection has waited only because others hold every slot; else the far future.
  Clock::time_point contended_since() const ABSL_LOCKS_EXCLUDED(mutex_);

  // Holds a connection that has stalled to one slot, until it has no calls waiting or reading.
  void Distrust(const std::string& connection) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Connection {
    int held = 0;
    bool distrusted = false;
    bool has_turn = false;  // is in turns_
    Clock::time_point turn_since;
    std::map<uint64_t, Granted> waiting;
  };

  // Gives the connection a turn if it can use one, or forgets it if it is idle.
  void Update(const std::string& name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Release(const std::string& name) ABSL_LOCKS_EXCLUDED(mutex_);
  void GrantWaiting() ABSL_LOCKS_EXCLUDED(mutex_);

  const int per_connection_;
  mutable absl::Mutex mutex_;
  int free_ ABSL_GUARDED_BY(mutex_);
  uint64_t tickets_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::flat_hash_map<std::string, Connection> connections_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::string> turns_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
