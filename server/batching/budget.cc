#include "server/batching/budget.h"

#include <algorithm>
#include <optional>

namespace gridfill {

template <typename Change>
void Budget::Update(Change change) {
  std::vector<std::pair<Decided, absl::Status>> decisions;
  {
    absl::MutexLock lock(mutex_);
    change();
    while (GrantOne()) {
    }
    decisions.swap(decisions_);
  }
  for (auto& [decided, outcome] : decisions) std::move(decided)(std::move(outcome));
}

bool Budget::Claim::TryTake(int64_t bytes) {
  Budget& budget = budget_;
  absl::MutexLock lock(budget.mutex_);
  Entry& entry = budget.EntryFor(id_, caller_);
  const auto others = [&](int64_t held_bytes) { return held_bytes - entry.bytes; };
  const bool free = budget.turns_.empty() &&
                    others(budget.held_bytes_) + bytes <= budget.capacity_bytes_ &&
                    budget.WithinHalf(others(entry.line->connection->held_bytes), bytes) &&
                    (!caller_.bulk || budget.WithinHalf(others(budget.bulk_bytes_), bytes));
  if (free) budget.Hold(entry, bytes);
  return free;
}

void Budget::Claim::Await(int64_t bytes, Clock::time_point give_up_at, Decided decided) {
  Budget& budget = budget_;
  budget.Update([&] {
    Entry& entry = budget.EntryFor(id_, caller_);
    Line& line = *entry.line;
    const uint64_t first_round = line.waiters.empty() ? 0 : line.waiters.begin()->first.first;
    uint64_t& round = line.last_rounds[caller_.member];
    round = std::max(round, first_round) + 1;
    entry.place = {round, id_};
    line.waiters.emplace(entry.place,
                         Waiter{bytes, give_up_at, std::move(decided), caller_.member});
    ++budget.waiting_claims_;
    if (line.waiters.size() == 1) budget.JoinTurns(line);
  });
}

void Budget::Claim::Withdraw() {
  budget_.Update([&] { budget_.EndWait(id_, absl::CancelledError("the call was cancelled")); });
}

void Budget::Claim::Resize(int64_t bytes, bool waits_for_caller) {
  budget_.Update([&] {
    Entry& entry = budget_.EntryFor(id_, caller_);
    budget_.Hold(entry, bytes);
    entry.resized = true;
    if (waits_for_caller) entry.waits_for_caller_since = budget_.reviewed_at_;
  });
}

void Budget::Remove(ClaimId id) {
  Update([&] {
    const auto found = entries_.find(id);
    if (found == entries_.end()) return;
    EndWait(id, absl::CancelledError("the call was cancelled"));
    Hold(found->second, 0);
    Connection& connection = *found->second.line->connection;
    entries_.erase(found);
    if (--connection.claims == 0) connections_.erase(connections_.find(connection.name));
  });
}

void Budget::Waive(ClaimId id) {
  Update([&] {
    const auto found = entries_.find(id);
    if (found == entries_.end() || found->second.resized) return;
    EndWait(id, absl::OkStatus());
    Hold(found->second, 0);
  });
}

void Budget::Review(Clock::time_point now) {
  Update([&] {
    reviewed_at_ = now;
    for (auto& [id, entry] : entries_) {
      if (!entry.stuck && entry.waits_for_caller_since <= now - kStuckAfter) {
        entry.stuck = true;
        stuck_bytes_ += entry.bytes;
      }
      const auto waiter = entry.line->waiters.find(entry.place);
      if (waiter == entry.line->waiters.end() || waiter->second.give_up_at > now) continue;
      EndWait(id, absl::ResourceExhaustedError("the server is busy: the call's turn did not come "
                                               "within its deadline or --max_wait_s"));
    }
  });
}

int64_t Budget::held_bytes() const {
  absl::MutexLock lock(mutex_);
  return held_bytes_;
}

int64_t Budget::waiting_claims() const {
  absl::MutexLock lock(mutex_);
  return waiting_claims_;
}

Budget::Entry& Budget::EntryFor(ClaimId id, const Caller& caller) {
  if (const auto found = entries_.find(id); found != entries_.end()) return found->second;
  Connection& connection = connections_[caller.connection];
  Entry& entry = entries_[id] = {&connection.lines[caller.bulk ? 1 : 0]};
  if (connection.claims++ == 0) connection.name = caller.connection;
  return entry;
}

void Budget::Hold(Entry& entry, int64_t bytes) {
  const int64_t more_bytes = bytes - std::exchange(entry.bytes, bytes);
  held_bytes_ += more_bytes;
  entry.line->connection->held_bytes += more_bytes;
  if (entry.line->bulk) bulk_bytes_ += more_bytes;
  if (entry.passed) passed_bytes_ += more_bytes;
  if (entry.stuck) stuck_bytes_ += more_bytes;
}

bool Budget::WithinHalf(int64_t held_bytes, int64_t more_bytes) const {
  return held_bytes == 0 || held_bytes + more_bytes <= capacity_bytes_ / 2;
}

void Budget::JoinTurns(Line& line) {
  line.turn = {round_ + (line.bulk ? kBulkTurns : 1), ++last_id_};
  turns_.emplace(line.turn, &line);
}

// Does nothing if the claim does not wait.
void Budget::EndWait(ClaimId id, absl::Status outcome) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Line& line = *found->second.line;
  auto waiter = line.waiters.extract(found->second.place);
  if (waiter.empty()) return;
  const std::string& member = waiter.mapped().member;
  if (line.last_rounds[member] <= waiter.key().first) line.last_rounds.erase(member);
  --waiting_claims_;
  decisions_.emplace_back(std::move(waiter.mapped().decided), std::move(outcome));
  if (line.waiters.empty()) turns_.erase(line.turn);
}

// A line that is at a limit holds up only the lines that count toward that limit too.
bool Budget::GrantOne() {
  ++searches_;
  bool bulk_is_full = false;
  std::optional<int64_t> spare_bytes;  // for passing, once a line has not fitted
  for (const auto& [turn, line] : turns_) {
    const int64_t bytes = line->waiters.begin()->second.bytes;
    Connection& connection = *line->connection;
    if (bytes > capacity_bytes_ - stuck_bytes_) continue;
    if (line->bulk && (bulk_is_full || !WithinHalf(bulk_bytes_, bytes))) {
      bulk_is_full = true;
    } else if (connection.full_in_search == searches_ ||
               !WithinHalf(connection.held_bytes, bytes)) {
      connection.full_in_search = searches_;
    } else if (spare_bytes && bytes > *spare_bytes) {
      continue;
    } else if (held_bytes_ + bytes <= capacity_bytes_) {
      GrantFirstOf(*line, /*passes=*/spare_bytes.has_value());
      return true;
    } else if (spare_bytes) {
      return false;
    } else {
      spare_bytes =
          std::min(capacity_bytes_ - stuck_bytes_ - bytes, capacity_bytes_ / 4) - passed_bytes_;
    }
  }
  return false;
}

void Budget::GrantFirstOf(Line& line, bool passes) {
  const ClaimId id = line.waiters.begin()->first.second;
  if (!passes) round_ = std::max(round_, line.turn.first);
  Entry& entry = entries_.at(id);
  entry.passed = passes;
  Hold(entry, line.waiters.begin()->second.bytes);
  EndWait(id, absl::OkStatus());
  if (line.waiters.empty()) return;
  turns_.erase(line.turn);
  JoinTurns(line);
}

}  // namespace gridfill
