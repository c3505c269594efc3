#include "server/batching/read_slots.h"

#include <utility>

#include "absl/cleanup/cleanup.h"

namespace gridfill {

uint64_t ReadSlots::Request(const std::string& connection, Granted granted) {
  uint64_t ticket;
  {
    absl::MutexLock lock(mutex_);
    ticket = ++tickets_;
    connections_[connection].waiting.emplace(ticket, std::move(granted));
    Update(connection);
  }
  GrantWaiting();
  return ticket;
}

void ReadSlots::Withdraw(const std::string& connection, uint64_t ticket) {
  std::map<uint64_t, Granted>::node_type withdrawn;  // destroyed once the lock is free
  absl::MutexLock lock(mutex_);
  if (const auto found = connections_.find(connection); found != connections_.end()) {
    withdrawn = found->second.waiting.extract(ticket);
    Update(connection);
  }
}

Clock::time_point ReadSlots::contended_since() const {
  absl::MutexLock lock(mutex_);
  if (free_ > 0 || turns_.empty()) return Clock::time_point::max();
  return connections_.at(turns_.front()).turn_since;
}

void ReadSlots::Distrust(const std::string& connection) {
  absl::MutexLock lock(mutex_);
  if (const auto found = connections_.find(connection); found != connections_.end()) {
    found->second.distrusted = true;
    Update(connection);
  }
}

void ReadSlots::Update(const std::string& name) {
  Connection& connection = connections_.at(name);
  const bool can_use_turn = !connection.waiting.empty() &&
                            connection.held < (connection.distrusted ? 1 : per_connection_);
  if (can_use_turn && !connection.has_turn) {
    turns_.push_back(name);
    connection.turn_since = Clock::now();
  }
  if (!can_use_turn && connection.has_turn) std::erase(turns_, name);
  connection.has_turn = can_use_turn;
  if (connection.waiting.empty() && connection.held == 0) connections_.erase(name);
}

void ReadSlots::Release(const std::string& name) {
  {
    absl::MutexLock lock(mutex_);
    ++free_;
    --connections_.at(name).held;
    Update(name);
  }
  GrantWaiting();
}

void ReadSlots::GrantWaiting() {
  // A grantee may free its slot at once. Looping here, not recursing, keeps the stack flat.
  thread_local const ReadSlots* granting = nullptr;
  if (granting == this) return;
  const absl::Cleanup restore = [outer = std::exchange(granting, this)] { granting = outer; };
  while (true) {
    std::string name;
    Granted granted;
    {
      absl::MutexLock lock(mutex_);
      if (free_ == 0 || turns_.empty()) return;
      name = std::move(turns_.front());
      turns_.pop_front();
      Connection& connection = connections_.at(name);
      connection.has_turn = false;
      granted = std::move(connection.waiting.extract(connection.waiting.begin()).mapped());
      ++connection.held;
      --free_;
      Update(name);
    }
    std::move(granted)(Lease([this, name] { Release(name); }));
  }
}

}  // namespace gridfill
