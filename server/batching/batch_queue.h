// Decides which waiting tasks run together. It has no threads, locks or clock.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "server/batching/caller.h"
#include "server/batching/job.h"

namespace gridfill {

struct BatchLimits {
  int max_tasks = 1;
  int64_t max_cost_ns = INT64_MAX;  // a task that costs more runs alone
};

class BatchQueue {
 public:
  struct Taken {
    std::vector<std::unique_ptr<Task>> batch;
    std::vector<std::unique_ptr<Task>> cancelled;
  };

  explicit BatchQueue(BatchLimits limits) : limits_(limits) {}

  void Push(std::unique_ptr<Task> task);

  // While bulk tasks are held back, the functions below do not see them.
  void HoldBackBulk(bool held) { bulk_held_ = held; }
  bool HasTask() const { return !normal_.lanes.empty() || IsBulksTurn(); }
  // Whether some lane holds all that a batch can take.
  bool HasFullBatch() const;
  // The task that has waited longest in the lane whose turn it is. There is one.
  const Task& Next() const;

  // Takes what has piled up in that lane, oldest first, as far as the limits allow.
  Taken Take();

 private:
  struct Waiting {
    std::unique_ptr<Task> task;
    int64_t cost_ns;
  };
  struct Lane {
    std::deque<Waiting> tasks;
    int64_t cost_ns = 0;
  };

  // The lanes of one priority, which take turns.
  struct Lanes {
    int Next() const;

    std::map<int, Lane> lanes;  // none is empty
    int last = -1;
  };

  bool IsBulksTurn() const;

  const BatchLimits limits_;
  Lanes normal_;
  Lanes bulk_;
  bool bulk_held_ = false;
  int bulk_passed_over_ = 0;  // since its last turn
};

}  // namespace gridfill
