// An amount of memory, and a fair queue for it. One bounds admitted work, and one the requests that
// are being read or wait to be admitted.
//
// - Connections take turns, one claim each, and so do the members of one. Bulk claims get one turn
//   in kBulkTurns.
// - If the claim whose turn it is does not fit, later ones may pass it only with memory that it
//   will not need, and with a quarter of the budget at most. So a large claim cannot starve.
// - One connection may hold half of the budget, and so may all bulk claims together. Either may
//   pass that with a single claim.
// - Memory that waits for a slow caller will not be back soon. A claim that needs it holds up none.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/base/clock.h"
#include "server/batching/caller.h"

namespace gridfill {

// Thread-safe. It has no clock or thread of its own, and outlives its claims.
class Budget {
 public:
  using ClaimId = uint64_t;
  // Is called once, on any thread, with no lock of the budget held. It must be quick. The status is
  // OK, RESOURCE_EXHAUSTED if the wait ran out, or CANCELLED if the claim was withdrawn.
  using Decided = absl::AnyInvocable<void(absl::Status) &&>;

  // After this long, memory that waits for its caller counts as stuck.
  static constexpr auto kStuckAfter = std::chrono::milliseconds(250);

  // One request's part of the budget. It starts empty, and gives all back when it is destroyed.
  // Giving back runs other claims' callbacks, so do it with no lock held that they could take.
  class Claim {
   public:
    Claim(Budget& budget, Caller caller)
        : budget_(budget), caller_(std::move(caller)), id_(++budget.last_id_) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { budget_.Remove(id_); }

    // The claim then holds `bytes` in all. Succeeds if there is room and nobody waits.
    bool TryTake(int64_t bytes);
    // For an empty claim. `bytes` is at most the whole budget.
    void Await(int64_t bytes, Clock::time_point give_up_at, Decided decided);
    // Ends a wait, if there is one.
    void Withdraw();

    // For memory that is held already, so it may pass the budget. With `waits_for_caller`, it is
    // given back only once the caller has taken its reply.
    void Resize(int64_t bytes, bool waits_for_caller = false);

    const Caller& caller() const { return caller_; }
    ClaimId id() const { return id_; }

   private:
    Budget& budget_;
    const Caller caller_;
    const ClaimId id_;
  };

  explicit Budget(int64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // Lets a claim go on with no bytes, whether it waits or was granted. It does nothing to one that
  // has been resized since, or is gone.
  void Waive(ClaimId id) ABSL_LOCKS_EXCLUDED(mutex_);

  // Refuses the claims that have waited long enough, and notes which memory is stuck. Call it
  // several times a second.
  void Review(Clock::time_point now) ABSL_LOCKS_EXCLUDED(mutex_);

  int64_t capacity_bytes() const { return capacity_bytes_; }
  int64_t held_bytes() const ABSL_LOCKS_EXCLUDED(mutex_);
  int64_t waiting_claims() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Waiter {
    int64_t bytes;
    Clock::time_point give_up_at;
    Decided decided;
    std::string member;
  };
  // Orders the lines, and the waiters of a line: a round, and then the order of arrival.
  using Turn = std::pair<uint64_t, ClaimId>;
  struct Connection;
  // The waiting claims of one connection and one priority.
  struct Line {
    Connection* connection;
    bool bulk;
    std::map<Turn, Waiter> waiters;
    absl::flat_hash_map<std::string, uint64_t> last_rounds;  // of the members that wait
    Turn turn;  // its key in turns_, while it has waiters
  };
  struct Connection {
    std::string name;
    int claims = 0;
    int64_t held_bytes = 0;
    uint64_t full_in_search = 0;  // the last search of GrantOne that found it at its limit
    Line lines[2] = {{this, false}, {this, true}};
  };
  struct Entry {
    Line* line;
    Turn place;  // its key in the line's waiters, while it waits
    int64_t bytes = 0;
    bool resized = false;
    bool stuck = false;
    bool passed = false;  // it was granted out of turn
    Clock::time_point waits_for_caller_since = Clock::time_point::max();
  };

  // Runs `change`, grants what then fits, and calls the callbacks once the lock is free.
  template <typename Change>
  void Update(Change change) ABSL_LOCKS_EXCLUDED(mutex_);
  void Remove(ClaimId id) ABSL_LOCKS_EXCLUDED(mutex_);

  Entry& EntryFor(ClaimId id, const Caller& caller) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Hold(Entry& entry, int64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool WithinHalf(int64_t held_bytes, int64_t more_bytes) const;
  void JoinTurns(Line& line) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndWait(ClaimId id, absl::Status outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool GrantOne() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GrantFirstOf(Line& line, bool passes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int64_t capacity_bytes_;
  std::atomic<ClaimId> last_id_ = 0;
  mutable absl::Mutex mutex_;
  absl::node_hash_map<std::string, Connection> connections_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<ClaimId, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::map<Turn, Line*> turns_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::pair<Decided, absl::Status>> decisions_ ABSL_GUARDED_BY(mutex_);
  uint64_t round_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t searches_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t held_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t bulk_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t passed_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t stuck_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t waiting_claims_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point reviewed_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
