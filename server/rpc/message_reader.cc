#include "server/rpc/message_reader.h"

#include <utility>

#include "server/pipeline/limits.h"

namespace gridfill {

MessageReader::MessageReader(Budget& slots, int64_t slot_bytes, Caller caller,
                             std::shared_ptr<Inflow> inflow)
    : slots_(slots),
      slot_bytes_(slot_bytes),
      caller_(std::move(caller)),
      inflow_(inflow != nullptr ? std::move(inflow) : std::make_shared<Inflow>()),
      sender_([this] { inflow_->RemoveSender(); }) {
  inflow_->AddSender();
}

std::shared_ptr<Budget::Claim> MessageReader::Begin(bool waived) {
  absl::MutexLock lock(mutex_);
  clock_ = {};
  waived_ = waived;
  return claim_ = std::make_shared<Budget::Claim>(slots_, caller_);
}

void MessageReader::Ask(Clock::time_point give_up_at, Budget::Decided decided) {
  const std::shared_ptr<Budget::Claim> claim = Begin(/*waived=*/false);
  {
    absl::MutexLock lock(mutex_);
    watch_.emplace(Clock::now());
  }
  claim->Await(slot_bytes_, give_up_at,
               [this, decided = std::move(decided)](absl::Status status) mutable {
                 if (status.ok()) OnStarted();
                 std::move(decided)(std::move(status));
               });
  bool cancelled;
  {
    absl::MutexLock lock(mutex_);
    cancelled = cancelled_;
  }
  if (cancelled) claim->Withdraw();
}

void MessageReader::GoAhead() {
  Begin(/*waived=*/true);
  OnStarted();
}

void MessageReader::OnStarted() {
  absl::MutexLock lock(mutex_);
  clock_.Enter(StageClock::kRead);
  reading_since_ = Clock::now();
  received_before_bytes_ = inflow_->received_bytes();
  if (watch_) watch_->OnStarted(reading_since_, received_before_bytes_);
}

void MessageReader::Cancel() {
  std::shared_ptr<Budget::Claim> claim;
  {
    absl::MutexLock lock(mutex_);
    cancelled_ = true;
    claim = claim_;
  }
  if (claim != nullptr) claim->Withdraw();
}

Arrival MessageReader::End(int64_t size_bytes) {
  Arrival arrival = {caller_};
  std::shared_ptr<Budget::Claim> claim;
  {
    absl::MutexLock lock(mutex_);
    clock_.Enter(StageClock::kPlan);
    arrival.clock = clock_;
    claim = std::move(claim_);
    watch_.reset();
    overflowed_ = waived_ && size_bytes > kLeastPrefetchBytes &&
                  slots_.held_bytes() + size_bytes > MostBytes(slots_);
    reading_since_ = Clock::time_point::max();
  }
  inflow_->OnRead(size_bytes);
  claim->Resize(size_bytes);
  arrival.payload = Lease([claim = std::move(claim)] {});
  return arrival;
}

bool MessageReader::MessageWasTooLarge() const {
  absl::MutexLock lock(mutex_);
  const int64_t since_bytes = inflow_->received_bytes() - received_before_bytes_;
  return inflow_->unread_bytes() > slot_bytes_ && since_bytes + kMostPrefetchBytes > slot_bytes_;
}

std::optional<Budget::ClaimId> MessageReader::Review(Clock::time_point now,
                                                     Clock::duration longest) {
  absl::MutexLock lock(mutex_);
  const InflowReading inflow = {inflow_->received_bytes(), inflow_->unread_bytes()};
  if (!watch_ || !watch_->NeedsNoSlot(now, inflow, longest)) return std::nullopt;
  waived_ = true;
  return claim_->id();
}

absl::Status MessageReader::CheckRoom() const {
  absl::MutexLock lock(mutex_);
  if (!overflowed_) return absl::OkStatus();
  return absl::ResourceExhaustedError(kTooManySenders);
}

MessageReader::State MessageReader::state() const {
  absl::MutexLock lock(mutex_);
  if (reading_since_ == Clock::time_point::max()) return kNotReading;
  return waived_ ? kWithoutSlot : kWithSlot;
}

Clock::time_point MessageReader::reading_since() const {
  absl::MutexLock lock(mutex_);
  return reading_since_;
}

}  // namespace gridfill
