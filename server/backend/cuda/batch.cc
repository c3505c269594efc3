#include "server/backend/cuda/batch.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "kernels/grid/layout.h"

namespace gridfill {
namespace {

// What a launch of a few blocks adds to a batch, as most SMs idle while those run.
constexpr int64_t kLaunchCostNs = 20'000;

bool Reserve(int64_t& used_bytes, int64_t more_bytes, int64_t capacity_bytes) {
  if (used_bytes + more_bytes > capacity_bytes) return false;
  used_bytes += more_bytes;
  return true;
}

class LaunchOrder {
 public:
  explicit LaunchOrder(std::vector<Batch::Share> shares)
      : shares_(std::move(shares)), progress_(shares_.size()) {
    for (size_t i = 0; i < shares_.size(); ++i) OfferNextRound(static_cast<int>(i));
  }

  std::vector<Launch> Run() && {
    std::vector<Launch> launches;
    while (!ready_.empty()) {
      Launch& launch = launches.emplace_back(TakeNext());
      for (int& owner : launch.owners) {
        const int share = std::exchange(owner, shares_[owner].owner);
        if (--progress_[share].waiting_items == 0) OfferNextRound(share);
      }
    }
    return launches;
  }

 private:
  // The items of one variant that wait for nothing. Its launch's owners are indices of shares.
  struct Ready {
    // Work that takes less time than a launch of its own can ride along with one of its family.
    bool can_join(const Ready& other) const {
      const std::string& family = launch.variant->family;
      return !pinned && cost_ns <= kLaunchCostNs && cost_ns < other.cost_ns && !family.empty() &&
             family == other.launch.variant->family;
    }

    Launch launch;
    size_t most_rounds_left = 0;
    int64_t cost_ns = 0;
    bool pinned = false;
  };
  struct Progress {
    size_t next_round = 0;
    size_t waiting_items = 0;
  };

  void OfferNextRound(int share) {
    Rounds& rounds = shares_[share].rounds;
    auto& [next_round, waiting_items] = progress_[share];
    if (next_round == rounds.size()) return;
    waiting_items = rounds[next_round].size();
    for (WorkItem& item : rounds[next_round++]) {
      auto ready = std::ranges::find(ready_, item.variant,
                                     [](const Ready& one) { return one.launch.variant; });
      if (ready == ready_.end()) ready = ready_.insert(ready, Ready{.launch = {item.variant}});
      ready->most_rounds_left = std::max(ready->most_rounds_left, rounds.size() - next_round);
      ready->cost_ns += item.cost_ns;
      ready->pinned |= item.pinned;
      ready->launch.items.push_back(std::move(item));
      ready->launch.owners.push_back(share);
    }
  }

  Launch TakeNext() {
    const auto urgent = std::ranges::max_element(ready_, {}, &Ready::most_rounds_left);
    auto host = urgent;
    for (auto other = ready_.begin(); other != ready_.end(); ++other) {
      if (urgent->can_join(*other) && other->cost_ns > host->cost_ns) host = other;
    }
    Ready next = std::move(*host);
    ready_.erase(host);
    for (Ready& other : ready_) {
      if (!other.can_join(next)) continue;
      for (WorkItem& item : other.launch.items) item.variant = next.launch.variant;
      std::ranges::move(std::exchange(other.launch.items, {}),
                        std::back_inserter(next.launch.items));
      std::ranges::copy(other.launch.owners, std::back_inserter(next.launch.owners));
    }
    std::erase_if(ready_, [](const Ready& other) { return other.launch.items.empty(); });
    return std::move(next.launch);
  }

  std::vector<Batch::Share> shares_;
  std::vector<Progress> progress_;
  std::vector<Ready> ready_;
};

}  // namespace

void Batch::Take(int owner, Program& program, int64_t budget_ns) {
  for (; !program.uploads.empty(); program.uploads.pop_front()) {
    Upload& upload = program.uploads.front();
    if (budget_ns <= 0 || !Reserve(upload_bytes_, StagingBytes(upload.to), staging_bytes_)) return;
    budget_ns -= CostNs(upload);
    uploads_.push_back(std::move(upload));
  }
  Rounds& taken = shares_.emplace_back(owner).rounds;
  for (; !program.rounds.empty(); program.rounds.pop_front()) {
    if (!takes_long_ && program.RunsLongNext()) return;
    Round round;
    const bool whole = TakeRound(program.rounds.front(), round, budget_ns);
    if (!round.empty()) taken.push_back(std::move(round));
    if (!whole) return;
  }
  for (; !program.downloads.empty(); program.downloads.pop_front()) {
    const Download& download = program.downloads.front();
    if (budget_ns <= 0 ||
        !Reserve(download_bytes_, download.direct ? 0 : StagingBytes(download.from),
                 staging_bytes_))
      return;
    budget_ns -= CostNs(download);
    downloads_.push_back(download);
  }
}

// Returns whether all of the round was taken. Its items are independent, so any of them may go
// first.
bool Batch::TakeRound(Round& from, Round& to, int64_t& budget_ns) {
  auto first = from.end();
  // Each item may turn out to be a launch of its own.
  while (first != from.begin() && budget_ns > 0 &&
         Reserve(table_bytes_, MaxTableBytes(first[-1]) + kMaxSmIds, kTableBytes)) {
    budget_ns -= CostNs(*--first);
  }
  if (first == from.begin()) {
    to.swap(from);
    return true;
  }
  to.assign(std::move_iterator(first), std::move_iterator(from.end()));
  from.erase(first, from.end());
  return false;
}

std::vector<Launch> Batch::TakeLaunches() { return LaunchOrder(std::exchange(shares_, {})).Run(); }

}  // namespace gridfill
