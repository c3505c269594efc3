// Decides which waiting tasks run together. It has no threads, locks or clock.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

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

  bool empty() const { return lanes_.empty(); }
  // Whether some lane holds all that a batch can take.
  bool HasFullBatch() const;
  // The task that has waited longest in the lane whose turn it is. The queue is not empty.
  const Task& Next() const { return *lanes_.at(NextLane()).tasks.front().task; }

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

  int NextLane() const;

  const BatchLimits limits_;
  std::map<int, Lane> lanes_;  // none is empty
  int last_lane_ = -1;
};

}  // namespace gridfill
