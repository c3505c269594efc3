#include "server/pipeline/pipeline.h"

#include <algorithm>
#include <utility>

namespace gridfill {
namespace {

// The most estimated time of each class.
constexpr int64_t kClassCostsNs[] = {20'000'000, 200'000'000, 2'000'000'000, INT64_MAX};

size_t ClassOf(int64_t cost_ns) {
  return std::ranges::lower_bound(kClassCostsNs, cost_ns) - kClassCostsNs;
}

}  // namespace

Pipeline::Pipeline(std::unique_ptr<Backend> computer, const Limits& settled, int threads)
    : limits(settled),
      host_threads(threads),
      work(settled.work_bytes),
      quick("quick", std::clamp(threads / 2, 2, 8)),
      headers("headers", threads),
      backend(std::move(computer)) {
  for (size_t i = 0; i < std::size(kClassCostsNs); ++i) {
    // Busy cores delay every call, even one that needs no codec. So while other calls are being
    // answered, bulk ones leave half of them free.
    codecs.emplace_back(DispatcherOptions{.name = absl::StrCat("codec ", i),
                                          .bulk_workers = std::max(threads / 2, 1),
                                          .neighbor = &quick.dispatcher()},
                        threads);
    // One connection may hold half of a budget, and that half must keep every thread busy.
    if (i > 0 && backend->info().gpu_tuning() == nullptr) places.emplace_back(2 * (threads + 1));
  }
}

HostPool& Pipeline::CodecFor(int64_t cost_ns) { return codecs[ClassOf(cost_ns)]; }

Budget* Pipeline::PlacesFor(int64_t cost_ns) {
  return places.empty() || ClassOf(cost_ns) == 0 ? nullptr : &places[ClassOf(cost_ns) - 1];
}

void Pipeline::Review(Clock::time_point now) {
  for (Budget& budget : places) budget.Review(now);
  work.Review(now);
}

int64_t Pipeline::waiting_for_admission() const {
  int64_t waiting = work.waiting_claims();
  for (const Budget& budget : places) waiting += budget.waiting_claims();
  return waiting;
}

}  // namespace gridfill
