// What all jobs share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "server/backend/backend.h"
#include "server/base/status.h"
#include "server/batching/budget.h"
#include "server/batching/host_pool.h"
#include "server/pipeline/limits.h"

namespace gridfill {

// It must outlive every job.
struct Pipeline {
  Pipeline(std::unique_ptr<Backend> computer, const Limits& settled, int threads)
      : limits(settled),
        host_threads(threads),
        work(settled.work_bytes),
        quick("quick", std::clamp(threads / 2, 2, 8)),
        headers("headers", threads),
        small_codec(CodecOptions("codec"), threads),
        large_codec(CodecOptions("large codec"), threads),
        backend(std::move(computer)) {}

  // Busy cores delay every call, even one that needs no codec. So while other calls are being
  // answered, bulk ones leave half of them free.
  DispatcherOptions CodecOptions(std::string name) const {
    return {.name = std::move(name),
            .bulk_workers = std::max(host_threads / 2, 1),
            .neighbor = &quick.dispatcher()};
  }

  // A codec cannot pause for others, so long work gets threads of its own.
  HostPool& CodecFor(int64_t cost_ns) { return cost_ns <= 100'000'000 ? small_codec : large_codec; }

  // How many files that the GPU could take the host decodes at once, before the GPU gets the next
  // one. Some cores are left for the calls themselves. Bulk work leaves more, as busy cores delay
  // other calls.
  int MostOptionalDecodes(bool bulk) const {
    return std::max(host_threads * (bulk ? 1 : 3) / 4, 1);
  }

  const Limits limits;
  const int host_threads;
  std::atomic<int64_t> live_jobs = 0;
  std::atomic<int> optional_decodes = 0;  // on the host
  Budget work;
  // Neither of these two may wait behind a codec.
  HostPool quick;    // replies, and the headers of small files
  HostPool headers;  // those of large files, and the plans of long chains
  HostPool small_codec;
  HostPool large_codec;
  const std::unique_ptr<Backend> backend;
};

}  // namespace gridfill
