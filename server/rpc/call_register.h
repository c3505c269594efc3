// The calls that are open.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace gridfill {

class Call;

// Thread-safe.
class CallRegister {
 public:
  // Ends each call for which `verdict` gives an error, with that status.
  void Abort(absl::FunctionRef<absl::Status(const Call&)> verdict) ABSL_LOCKS_EXCLUDED(mutex_);
  void ForEach(absl::FunctionRef<void(Call&)> visit) const ABSL_LOCKS_EXCLUDED(mutex_);
  // Escaped for a log.
  std::vector<std::string> RequestIds() const ABSL_LOCKS_EXCLUDED(mutex_);
  int64_t size() const ABSL_LOCKS_EXCLUDED(mutex_);

  // Returns how many there are then.
  int64_t Add(Call& call) ABSL_LOCKS_EXCLUDED(mutex_);
  void Remove(Call& call) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  mutable absl::Mutex mutex_;
  absl::flat_hash_set<Call*> calls_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
