// Remembers tables that are slow to compute and that many requests ask for.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace gridfill {

// Thread-safe. When it is full it forgets everything, which costs each table one more computation.
template <typename Key, typename Element>
class Memo {
 public:
  using Table = std::shared_ptr<const std::vector<Element>>;

  explicit Memo(int64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // Null if the table is not remembered.
  Table Find(const Key& key) const ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::MutexLock lock(mutex_);
    const auto found = tables_.find(key);
    return found == tables_.end() ? nullptr : found->second;
  }

  // `compute` returns a vector. It runs without the lock, so two threads may both run it.
  template <typename Compute>
  Table Get(const Key& key, Compute compute) ABSL_LOCKS_EXCLUDED(mutex_) {
    if (Table known = Find(key)) return known;
    Table table = std::make_shared<const std::vector<Element>>(compute());
    Add(key, table);
    return table;
  }

  // `key_bytes` is what the key holds beyond its own size.
  void Add(const Key& key, const Table& table, int64_t key_bytes = 0) ABSL_LOCKS_EXCLUDED(mutex_) {
    const int64_t size_bytes = kEntryBytes + key_bytes + sizeof(Element) * table->size();
    absl::MutexLock lock(mutex_);
    if (used_bytes_ + size_bytes > capacity_bytes_) {
      tables_.clear();
      used_bytes_ = 0;
    }
    if (tables_.emplace(key, table).second) used_bytes_ += size_bytes;
  }

 private:
  static constexpr int64_t kEntryBytes = 160;

  const int64_t capacity_bytes_;
  mutable absl::Mutex mutex_;
  std::map<Key, Table> tables_ ABSL_GUARDED_BY(mutex_);
  int64_t used_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gridfill
