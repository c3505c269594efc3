// What all jobs share.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>

#include "kernels/grid/grid.h"
#include "server/backend/backend.h"
#include "server/base/status.h"
#include "server/batching/budget.h"
#include "server/batching/host_pool.h"
#include "server/pipeline/limits.h"

namespace gridfill {

// It must outlive every job.
struct Pipeline {
  Pipeline(std::unique_ptr<Backend> computer, const Limits& settled, int threads);

  // A codec cannot pause for others, so each class of cost has threads of its own.
  HostPool& CodecFor(int64_t cost_ns);
  // A job of this cost needs one unit of that to be admitted. Null if it needs none.
  Budget* PlacesFor(int64_t cost_ns);

  // Call it several times a second.
  void Review(Clock::time_point now);
  int64_t waiting_for_admission() const;

  // How many files that the GPU could take the host decodes at once, before the GPU gets the next
  // one. Most cores are left for the calls themselves, which gain more from them. Bulk work leaves
  // more, as busy cores delay other calls.
  int MostOptionalDecodes(bool bulk) const { return CeilDiv(host_threads * (bulk ? 2 : 3), 8); }

  // A lone caller's last job may still be sending its reply.
  bool IsQuiet() const { return live_jobs <= 2; }

  const Limits limits;
  const int host_threads;
  std::atomic<int64_t> live_jobs = 0;
  std::atomic<int> optional_decodes = 0;  // on the host
  Budget work;
  // On the CPU back end, more jobs than the workers can use would only hold memory. Each class of
  // cost but the cheapest has its own places, so a job never waits for far longer ones.
  std::deque<Budget> places;
  // Neither of these two may wait behind a codec.
  HostPool quick;    // replies, and the headers of small files
  HostPool headers;  // those of large files, and the plans of long chains
  std::deque<HostPool> codecs;
  const std::unique_ptr<Backend> backend;
};

}  // namespace gridfill
