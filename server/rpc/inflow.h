// gRPC shows no part of a message until all of it has arrived. So the bytes that each connection
// receives are counted below gRPC, which tells a fast sender from a slow or an idle one.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "grpc/event_engine/event_engine.h"
#include "server/batching/read_watch.h"

namespace gridfill {

// One connection's. Thread-safe.
class Inflow {
 public:
  void OnReceived(int64_t size_bytes) {
    received_bytes_ += size_bytes;
    if (unread_bytes_.fetch_add(size_bytes) < ReadWatch::kIdleBytes) busy_since_ = Clock::now();
  }
  // For a message that gRPC has handed over, or has dropped.
  void OnRead(int64_t size_bytes);
  // For each call, around the time in which it may send.
  void AddSender() { ++senders_; }
  void RemoveSender() {
    if (--senders_ == 0) unread_bytes_ = 0;
  }

  int64_t received_bytes() const { return received_bytes_; }
  // About what gRPC holds of messages that it has not handed over. Framing and dropped calls make
  // it too high, until the connection next has no senders.
  int64_t unread_bytes() const { return unread_bytes_; }
  // When it last had next to nothing unread.
  Clock::time_point busy_since() const { return busy_since_; }

 private:
  std::atomic<Clock::time_point> busy_since_;
  std::atomic<int64_t> received_bytes_ = 0;
  std::atomic<int64_t> unread_bytes_ = 0;
  std::atomic<int> senders_ = 0;
};

// Thread-safe. Must be owned by a shared_ptr.
class Inflows : public std::enable_shared_from_this<Inflows> {
 public:
  // gRPC's default engine, but that it counts what its listeners' connections receive.
  std::shared_ptr<grpc_event_engine::experimental::EventEngine> CountingEngine();

  // `peer` is as a call's context gives it. Null if that connection has closed.
  std::shared_ptr<Inflow> Find(std::string_view peer) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Find gives the result for `address`, which is HOST:PORT, for as long as it exists.
  std::shared_ptr<Inflow> Add(const std::string& address) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::weak_ptr<Inflow>> open_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
