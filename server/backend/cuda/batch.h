// Gathers the next work of many programs, and decides which of it shares a launch. It needs no GPU.
#pragma once

#include <cstdint>
#include <vector>

#include "server/backend/cuda/program.h"

namespace gridfill {

// The memory for a batch's launch tables. An empty batch has room for any work item.
inline constexpr int64_t kTableBytes = 8 * kMiB;

// The pinned memory that a transfer passes through.
inline int64_t StagingBytes(const DeviceRows& rows) {
  return RoundUp<int64_t>(rows.span_bytes(), 256);
}

// Work items of one variant, which become one grid.
struct Launch {
  const Variant* variant;
  std::vector<WorkItem> items;
  std::vector<int> owners;  // one for each item
};

class Batch {
 public:
  // `staging_bytes` is at least kTransferBandBytes. Unless it `takes_long` launches, the batch
  // takes each program only as far as the first round that has one.
  explicit Batch(int64_t staging_bytes, bool takes_long = true)
      : staging_bytes_(staging_bytes), takes_long_(takes_long) {}

  // Moves work from the front of `program` into the batch, until it costs `budget_ns` or the batch
  // is full. `owner` names the program in the launches. A program may be taken from once.
  void Take(int owner, Program& program, int64_t budget_ns = INT64_MAX);

  bool empty() const { return uploads_.empty() && shares_.empty(); }
  const std::vector<Upload>& uploads() const { return uploads_; }
  int64_t upload_bytes() const { return upload_bytes_; }
  const std::vector<Download>& downloads() const { return downloads_; }

  // Takes the rounds, and returns launches in an order that keeps each program's rounds in order.
  //
  // Programs differ, so their rounds do not line up. The program with the most rounds left goes
  // first, and every other program that is ready for the same variant shares its launch. Shorter
  // programs thus wait for longer ones, and share the launches that they end with.
  std::vector<Launch> TakeLaunches();

  struct Share {
    int owner;
    Rounds rounds;
  };

 private:
  bool TakeRound(Round& from, Round& to, int64_t& budget_ns);

  int64_t staging_bytes_;
  bool takes_long_;
  std::vector<Upload> uploads_;
  std::vector<Share> shares_;
  std::vector<Download> downloads_;
  int64_t upload_bytes_ = 0;
  int64_t download_bytes_ = 0;
  int64_t table_bytes_ = 0;
};

}  // namespace gridfill
