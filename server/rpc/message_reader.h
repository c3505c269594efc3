// Gets a call its turn to read each message.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/batching/budget.h"
#include "server/batching/read_watch.h"
#include "server/pipeline/admitted_job.h"
#include "server/rpc/inflow.h"

namespace gridfill {

// Thread-safe. For each message, call Ask or GoAhead, and then End.
class MessageReader {
 public:
  enum State { kNotReading, kWithSlot, kWithoutSlot };

  // Reads without a slot may take as much again as the slots have.
  static int64_t MostBytes(const Budget& slots) { return 2 * slots.capacity_bytes(); }
  // What a caller is told when reads pass that.
  static constexpr char kTooManySenders[] =
      "the server is busy: too many callers sent at once (--read_slots)";

  // `slots` has room for some messages of `slot_bytes`. `inflow` may be null.
  MessageReader(Budget& slots, int64_t slot_bytes, Caller caller, std::shared_ptr<Inflow> inflow);

  // Waits for a slot. The read may start if `decided` gets OK. It may be called before this
  // returns.
  void Ask(Clock::time_point give_up_at, Budget::Decided decided) ABSL_LOCKS_EXCLUDED(mutex_);
  // Takes no slot, so the read may start now.
  void GoAhead() ABSL_LOCKS_EXCLUDED(mutex_);
  // Ends a wait for a slot, now or to come.
  void Cancel() ABSL_LOCKS_EXCLUDED(mutex_);

  // Trades the slot for the message's real size, which is 0 if the read failed.
  Arrival End(int64_t size_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  // After End: RESOURCE_EXHAUSTED if the message came without a slot, and took memory past
  // MostBytes.
  absl::Status CheckRoom() const ABSL_LOCKS_EXCLUDED(mutex_);
  // Once the call will read no more.
  void Close() { sender_.Reset(); }

  // After a failed read: whether gRPC seems to have refused the message for its size.
  bool MessageWasTooLarge() const ABSL_LOCKS_EXCLUDED(mutex_);

  // The claim to waive, if the read can do without its slot.
  std::optional<Budget::ClaimId> Review(Clock::time_point now, Clock::duration longest)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // Since when it has waited for the caller to send; else the far future.
  Clock::time_point reading_since() const ABSL_LOCKS_EXCLUDED(mutex_);
  State state() const ABSL_LOCKS_EXCLUDED(mutex_);
  const std::shared_ptr<Inflow>& inflow() const { return inflow_; }

 private:
  std::shared_ptr<Budget::Claim> Begin(bool waived) ABSL_LOCKS_EXCLUDED(mutex_);
  void OnStarted() ABSL_LOCKS_EXCLUDED(mutex_);

  Budget& slots_;
  const int64_t slot_bytes_;
  const Caller caller_;
  const std::shared_ptr<Inflow> inflow_;
  Lease sender_;

  mutable absl::Mutex mutex_;
  std::shared_ptr<Budget::Claim> claim_ ABSL_GUARDED_BY(mutex_);
  std::optional<ReadWatch> watch_ ABSL_GUARDED_BY(mutex_);
  StageClock clock_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point reading_since_ ABSL_GUARDED_BY(mutex_) = Clock::time_point::max();
  int64_t received_before_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool waived_ ABSL_GUARDED_BY(mutex_) = false;  // this read has no slot
  bool overflowed_ ABSL_GUARDED_BY(mutex_) = false;
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gridfill
