#include "server/batching/batch_queue.h"

#include <algorithm>
#include <utility>

namespace gridfill {

void BatchQueue::Push(std::unique_ptr<Task> task) {
  Lane& lane = lanes_[task->lane()];
  const int64_t cost_ns = task->NextCostNs();
  lane.cost_ns += cost_ns;
  lane.tasks.push_back({std::move(task), cost_ns});
}

bool BatchQueue::HasFullBatch() const {
  return std::ranges::any_of(lanes_, [this](const auto& entry) {
    const Lane& lane = entry.second;
    return std::ssize(lane.tasks) >= limits_.max_tasks || lane.cost_ns >= limits_.max_cost_ns;
  });
}

int BatchQueue::NextLane() const {
  const auto after = lanes_.upper_bound(last_lane_);
  return (after == lanes_.end() ? lanes_.begin() : after)->first;
}

BatchQueue::Taken BatchQueue::Take() {
  last_lane_ = NextLane();
  Lane& lane = lanes_.at(last_lane_);
  Taken taken;
  int64_t cost_ns = 0;
  while (!lane.tasks.empty() && std::ssize(taken.batch) < limits_.max_tasks) {
    Waiting& next = lane.tasks.front();
    if (next.task->job().cancelled()) {
      taken.cancelled.push_back(std::move(next.task));
    } else {
      cost_ns += next.cost_ns;
      if (cost_ns > limits_.max_cost_ns && !taken.batch.empty()) break;
      taken.batch.push_back(std::move(next.task));
    }
    lane.cost_ns -= next.cost_ns;
    lane.tasks.pop_front();
  }
  if (lane.tasks.empty()) lanes_.erase(last_lane_);
  return taken;
}

}  // namespace gridfill
