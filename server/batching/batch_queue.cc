#include "server/batching/batch_queue.h"

#include <algorithm>
#include <utility>

namespace gridfill {

void BatchQueue::Push(std::unique_ptr<Task> task) {
  Lane& lane = (task->job().bulk() ? bulk_ : normal_).lanes[task->lane()];
  const int64_t cost_ns = task->NextCostNs();
  lane.cost_ns += cost_ns;
  lane.tasks.push_back({std::move(task), cost_ns});
}

bool BatchQueue::HasFullBatch() const {
  const auto full = [this](const auto& entry) {
    const Lane& lane = entry.second;
    return std::ssize(lane.tasks) >= limits_.max_tasks || lane.cost_ns >= limits_.max_cost_ns;
  };
  return std::ranges::any_of(normal_.lanes, full) ||
         (!bulk_held_ && std::ranges::any_of(bulk_.lanes, full));
}

int BatchQueue::Lanes::Next() const {
  const auto after = lanes.upper_bound(last);
  return (after == lanes.end() ? lanes.begin() : after)->first;
}

bool BatchQueue::IsBulksTurn() const {
  return !bulk_held_ && !bulk_.lanes.empty() &&
         (normal_.lanes.empty() || bulk_passed_over_ + 1 >= kBulkTurns);
}

const Task& BatchQueue::Next() const {
  const Lanes& from = IsBulksTurn() ? bulk_ : normal_;
  return *from.lanes.at(from.Next()).tasks.front().task;
}

BatchQueue::Taken BatchQueue::Take() {
  Lanes& from = IsBulksTurn() ? bulk_ : normal_;
  bulk_passed_over_ = &from == &bulk_ || bulk_.lanes.empty() ? 0 : bulk_passed_over_ + 1;
  from.last = from.Next();
  Lane& lane = from.lanes.at(from.last);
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
  if (lane.tasks.empty()) from.lanes.erase(from.last);
  return taken;
}

}  // namespace gridfill
